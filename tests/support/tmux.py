"""A program in a real tmux, on a socket of its own, seen through an attached client."""

import os
import shutil

import pytest


def in_tmux(cooee, command, size=(120, 36)):
    """The tmux server ends with `command`, or else with the test."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    (settings := cooee.folder / "tmux.conf").write_text(
        "set -g status off\nset -s escape-time 10\nset -s exit-unattached on\n"
    )
    return cooee.terminal(
        "-u",
        "-f",
        settings,
        "-L",
        f"cooee-test-{os.getpid()}-{cooee.folder.name}",
        "new",
        command,
        program="tmux",
        size=size,
    )
