"""Fails the test in which clwhy found an error, and passes clwhy's warnings on as pytest's.

It is at work under `clwhy run -- pytest`, and `pytest --clwhy` starts such a run.
"""

import os
import shlex
import shutil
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
def pytest_cmdline_main(config: pytest.Config) -> None:
    """Starts pytest again under clwhy, since the probe must be in a process from its start."""
    options = config.getoption("clwhy_args")
    if CHANNEL_VARIABLE in os.environ or not (config.getoption("clwhy") or options is not None):
        return
    # The one that came with this plugin goes first, even if its environment is not activated.
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    clwhy = shutil.which("clwhy", path=os.pathsep.join(folders))
    if clwhy is None:
        raise pytest.UsageError("--clwhy needs the clwhy command, which is not on PATH")
    capture = config.pluginmanager.get_plugin("capturemanager")
    if capture is not None:
        capture.stop_global_capturing()
    command = [sys.executable, *sys.orig_argv[1:]]
    os.execv(clwhy, [clwhy, "run", *shlex.split(options or ""), "--", *command])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "clwhy_expect(*rules): the test means to cause findings of these rules"
    )
    channel = os.environ.get(CHANNEL_VARIABLE)
    if channel:
        config.pluginmanager.register(Checkpoints(Path(channel)))
