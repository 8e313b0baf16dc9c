"""Times a loop, as `measure` in clock.h does."""

import os
import time
from collections.abc import Callable


def measure(row: str, work: Callable[[int], None], steps: int) -> None:
    def round_of_steps() -> float:
        start = time.perf_counter_ns()
        work(steps)
        return (time.perf_counter_ns() - start) / steps

    if row in (os.environ.get("ROWS") or row).split():
        print(row, f"{min(round_of_steps() for _ in range(7)):.1f}", flush=True)
