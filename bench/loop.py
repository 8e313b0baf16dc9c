"""Arithmetic on small PyOpenCL arrays. Each operation is a new buffer, a launch and an event."""

import numpy as np
import pyopencl as cl
import pyopencl.array

STEPS = 10_000


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    ones = pyopencl.array.to_device(queue, np.ones(4096, np.float32))
    total = ones
    for step in range(STEPS):
        total = total * ones + ones
        if step % 100 == 0:
            total.get()
    if total.get()[0] != STEPS + 1:
        raise SystemExit("the sum is wrong")


if __name__ == "__main__":
    main()
