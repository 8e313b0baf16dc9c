"""Asks the run for its news after each test."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pluggy import Result

CHANNEL_VARIABLE = "CLWHY_CHANNEL"


class ClwhyWarning(UserWarning):
    """A finding that is likely a fault, or that only some drivers forgive."""


class Checkpoints:
    def __init__(self, channel: Path) -> None:
        # Nothing else of the run's, which would have the checkpoint itself checked.
        self._environment = {CHANNEL_VARIABLE: str(channel)}
        # A run keeps a link to its own executable beside its socket.
        self._clwhy = str(channel.with_name("clwhy"))
        if sys.platform == "win32":
            # Links need rights there, and parts of Windows fail without this variable.
            self._clwhy = channel.with_name("clwhy.path").read_text(encoding="utf-8")
            self._environment["SYSTEMROOT"] = os.environ.get("SYSTEMROOT", "")

    def _ask(self, options: list[str]) -> tuple[bool, str]:
        """Whether all is well enough, and the findings as text."""
        with Popen(
            [self._clwhy, "checkpoint", *options],
            env=self._environment,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            encoding="utf-8",
        ) as checkpoint:
            text = checkpoint.communicate()[0]
        return checkpoint.returncode == 0, text.rstrip()

    def pytest_collection_finish(self) -> None:
        """What imports have caused belongs to no test. The run itself still reports it."""
        self._ask(["--hold"])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, Result[pytest.TestReport], None]:
        report = (yield).get_result()
        # A fixture's findings come with those of the test that it was set up for.
        if report.when == "setup" and report.passed:
            return
        markers = item.iter_markers("clwhy_expect")
        options = [f"--expect={rule}" for marker in markers for rule in marker.args]
        if hasattr(report, "wasxfail"):
            # pytest shows nothing of such a test, so the run has to.
            self._ask([*options, "--hold"])
            return
        is_well, text = self._ask([*options, "--failed"] if report.failed else options)
        if not text:
            return
        if report.failed:
            report.sections.append(("clwhy", text))
        elif not is_well or _warning_is_an_error(item, text):
            report.outcome, report.longrepr = "failed", text


def _warning_is_an_error(item: pytest.Item, text: str) -> bool:
    try:
        item.warn(ClwhyWarning(f"\n{text}"))
    except ClwhyWarning:
        return True
    return False
