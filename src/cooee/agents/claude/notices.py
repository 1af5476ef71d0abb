"""Telling Claude that a job has ended, without typing and not as the person's words.

A hook watches one file. When that changes, it claims each waiting notice by renaming it, prints
them, and exits with 2, which starts a turn once no dialog is open.
"""

import os
import re
import time

from cooee.system.paths import write_private

WAKER = """\
import glob, os, sys
told = []
for path in sorted(glob.glob(glob.escape(sys.argv[1]) + "/*.txt"), key=os.path.getmtime):
    try:
        os.rename(path, path + ".told")
    except OSError:
        continue
    with open(path + ".told", "rb") as file:
        told.append(file.read())
sys.stderr.buffer.write(b"\\n\\n".join(told))
sys.exit(2 if told else 0)
"""
FOLDER = "notices"
BELL = f"{FOLDER}/bell"


def readable(prompt: str) -> str:
    """A notice without the markup that Claude wraps it in."""
    ours = re.findall(
        r"(?s)<system-reminder>\s*(?:From cooee: )?(.*?)\s*</system-reminder>", prompt
    )
    return "\n".join(ours or re.findall(r"(?s)<summary>(.*?)</summary>", prompt)) or prompt


def _path(session_folder: str, job: str) -> str:
    return os.path.join(session_folder, FOLDER, f"{job}.txt")


def leave(session_folder: str, job: str, text: str) -> None:
    if not os.path.exists(_path(session_folder, job) + ".told"):
        write_private(_path(session_folder, job), text.encode())
        with open(os.path.join(session_folder, BELL), "w") as bell:
            bell.write(str(time.time()))


def take_back(session_folder: str, job: str) -> str | None:
    """The notice, if the hook has not claimed it. After this it cannot."""
    path = _path(session_folder, job)
    try:
        os.rename(path, path + ".told")
    except OSError:
        return None
    with open(path + ".told", encoding="utf-8") as file:
        return file.read()
