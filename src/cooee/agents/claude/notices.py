"""Telling Claude that a job has ended, without typing and not as the person's words.

A hook watches one file. When that changes, it claims each waiting notice by renaming it, prints
them, and exits with 2, which starts a turn once no dialog is open. A notice is JOB.txt.held while
it waits for a turn to end, JOB.txt while the hook may claim it, and then JOB.txt.told.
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


def keep(session_folder: str, job: str, text: str) -> None:
    """Out of the hook's sight, until `release`."""
    path = _path(session_folder, job)
    if not (os.path.exists(path) or os.path.exists(path + ".told")):
        write_private(path + ".held", text.encode())


def release(session_folder: str, job: str) -> bool:
    path = _path(session_folder, job)
    if moved := _rename(path + ".held", path):
        with open(os.path.join(session_folder, BELL), "w") as bell:
            bell.write(str(time.time()))
    return moved


def hold(session_folder: str, job: str) -> bool:
    """False if the hook has claimed it."""
    path = _path(session_folder, job)
    return _rename(path, path + ".held") or os.path.exists(path + ".held")


def take_back(session_folder: str, job: str) -> str | None:
    """The notice, if the hook has not claimed it. After this it cannot."""
    path = _path(session_folder, job)
    if not (hold(session_folder, job) and _rename(path + ".held", path + ".told")):
        return None
    with open(path + ".told", encoding="utf-8") as file:
        return file.read()


def _rename(path: str, to: str) -> bool:
    try:
        os.rename(path, to)
    except OSError:
        return False
    return True
