"""Fails the test in which clwhy found an error, and passes clwhy's warnings on as pytest's.

It is at work under `clwhy run -- pytest`, and `pytest --clwhy` starts such a run.
"""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from .checkpoints import CHANNEL_VARIABLE, Checkpoints, ClwhyWarning

__all__ = ["ClwhyWarning"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clwhy")
    group.addoption("--clwhy", action="store_true", help="check OpenCL calls with clwhy")
    group.addoption(
        "--clwhy-args",
        metavar="OPTIONS",
        help="like --clwhy, with options for `clwhy run`: --clwhy-args='--check-kernels'",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Starts pytest again under clwhy, since the probe must be in a process from its start."""
    options = config.getoption("clwhy_args")
    if CHANNEL_VARIABLE in os.environ or not (config.getoption("clwhy") or options is not None):
        return None
    # The one that came with this plugin goes first, even if its environment is not activated.
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    clwhy = shutil.which("clwhy", path=os.pathsep.join(folders))
    if clwhy is None:
        raise pytest.UsageError("--clwhy needs the clwhy command, which is not on PATH")
    capture = config.pluginmanager.get_plugin("capturemanager")
    if capture is not None:
        capture.stop_global_capturing()
    command = [sys.executable, *sys.orig_argv[1:]]
    return _hand_over([clwhy, "run", *_split(options or ""), "--", *command])


def _split(options: str) -> list[str]:
    """As a shell would, except that the backslashes of a path of Windows stay."""
    words = shlex.shlex(options, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def _hand_over(command: list[str]) -> int:
    """Windows cannot replace a process, so there this one waits, and leaves Ctrl-C to the run."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    else:
        for interrupt in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(interrupt, lambda *_: None)
        return subprocess.call(command)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "clwhy_expect(*rules): the test means to cause findings of these rules"
    )
    channel = os.environ.get(CHANNEL_VARIABLE)
    if channel:
        config.pluginmanager.register(Checkpoints(Path(channel)))
