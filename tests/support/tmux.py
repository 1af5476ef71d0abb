"""A program in a real tmux, on a socket of its own, seen through an attached client."""

import os
import shutil
import subprocess

import pytest


def _socket(cooee):
    return f"cooee-test-{os.getpid()}-{cooee.folder.name}"


def tmux(cooee, *command):
    """The output of a command to the server that `in_tmux` has started."""
    argv = ["tmux", "-L", _socket(cooee), *command]
    return subprocess.run(argv, env=cooee.env, capture_output=True, text=True).stdout


def in_tmux(cooee, command, size=(120, 36), more=""):
    """The tmux server ends with `command`, or else with the test."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    (settings := cooee.folder / "tmux.conf").write_text(
        "set -g status off\nset -s escape-time 10\nset -s exit-unattached on\n" + more
    )
    return cooee.terminal(
        "-u",
        "-f",
        settings,
        "-L",
        _socket(cooee),
        "new",
        command,
        program="tmux",
        size=size,
    )
