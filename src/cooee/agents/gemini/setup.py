"""`cooee setup gemini`: an extension, since no flag adds hooks to one run.

It holds no code of ours, so no upgrade outdates it. Each hook runs the script that `VARIABLE`
names, and only a session has that set.
"""

import json
import os
import shutil
from collections.abc import Mapping

from cooee.agents.gemini import folders
from cooee.core.errors import CooeeError

VARIABLE = "GEMINI_CLI_COOEE"  # with that prefix it is never redacted from a hook's environment
_MANIFEST = "gemini-extension.json"
_DESCRIPTION = "Reports to the cooee session that Gemini CLI runs in, if there is one."
_EVENTS = "SessionStart", "BeforeAgent", "AfterAgent", "BeforeTool", "AfterTool", "Notification"
# Gemini would put a $VARIABLE's value into the command's text, unquoted.
_COMMAND = f'cooee_hook=$(printenv {VARIABLE}) && exec /bin/sh "$cooee_hook"; exit 0'
_TIMEOUT_MS = 2_000_000_000  # a dialog's hook waits until the dialog before it is answered


def is_installed(env: Mapping[str, str]) -> bool:
    try:
        return _DESCRIPTION in (folders.extension(env) / _MANIFEST).read_text("utf-8")
    except (OSError, ValueError):
        return False


def installed() -> str | None:
    return str(folders.extension(os.environ)) if is_installed(os.environ) else None


def files() -> dict[str, str]:
    hook = {"name": "cooee", "type": "command", "command": _COMMAND, "timeout": _TIMEOUT_MS}
    contents = {
        _MANIFEST: {"name": "cooee", "version": "1.0.0", "description": _DESCRIPTION},
        "hooks/hooks.json": {"hooks": {event: [{"hooks": [hook]}] for event in _EVENTS}},
    }
    return {name: json.dumps(content, indent=2) + "\n" for name, content in contents.items()}


def run(undo: bool) -> str:
    folder = folders.extension(os.environ)
    if (existed := folder.exists()) and not installed():
        raise CooeeError(f"{folder} is not cooee's; move it away first")
    if undo:
        if existed:
            shutil.rmtree(folder)
        return f"Removed {folder}" if existed else "The extension is not installed."
    for name, text in files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return (
        f"Wrote the extension to {folder}\n"
        "It applies to sessions that start from now on, and does nothing outside cooee. "
        "`cooee setup gemini --undo` removes it."
    )
