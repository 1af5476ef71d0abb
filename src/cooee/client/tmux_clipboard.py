"""Copying for an agent whose terminal is a tmux pane.

By default tmux ignores a program's OSC 52, so agents that find `TMUX` set run `tmux load-buffer`.
A session outlives the pane and is not given that variable, so its client runs the command.
"""

from __future__ import annotations

import contextlib
import os

from cooee.holder.scanner import COPY, COPY_LIMIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Attachment

_WAIT = 3.0


def is_wanted(target: Attachment, read_only: bool) -> bool:
    """Not for a plain program: any file that a shell prints could then set the clipboard."""
    return bool(os.environ.get("TMUX")) and not read_only and target["session"]["agent"] != "plain"


def copy(sequence: bytes) -> None:
    """`sequence` is the body of any OSC. One that is cut short or asks to read does nothing."""
    if not sequence.startswith(COPY) or len(sequence) >= COPY_LIMIT:
        return
    import base64
    import subprocess

    def tmux(*words: str, text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["tmux", *words], input=text, capture_output=True, timeout=_WAIT)

    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        if not (text := base64.b64decode(sequence[len(COPY) :].partition(b";")[2], validate=True)):
            return
        setting = tmux("show-options", "-sv", "set-clipboard").stdout.strip()
        if setting == b"on":  # tmux has taken the sequence itself
            return
        # -w, which tmux has from 3.2, also sets the clipboard of the terminal around it.
        if setting == b"off" or tmux("load-buffer", "-w", "-", text=text).returncode:
            tmux("load-buffer", "-", text=text)
