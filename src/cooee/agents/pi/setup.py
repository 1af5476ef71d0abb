"""`cooee setup pi`: a copy of the extension, for every pi that the user starts."""

import os
import shutil
from pathlib import Path

from cooee.agents.pi import installing
from cooee.agents.pi.folders import agent_folder
from cooee.core.errors import CooeeError


def _folder() -> Path:
    return agent_folder(os.environ) / "extensions" / "cooee"


def installed() -> str | None:
    return str(_folder()) if (_folder() / "config.json").exists() else None


def run(undo: bool) -> str:
    folder = _folder()
    if folder.exists() and not installed():
        raise CooeeError(f"{folder} is not cooee's; move it away first")
    if existed := folder.exists():
        shutil.rmtree(folder)
    if undo:
        return f"Removed {folder}" if existed else "The extension is not installed."
    folder.mkdir(parents=True)
    for name, text in {**installing.sources(), "config.json": installing.config()}.items():
        (folder / name).write_text(text, encoding="utf-8")
    after_note = "Restart pi, or /reload. `cooee setup pi --undo` removes it."
    return f"Copied the extension to {folder}\n{after_note}"
