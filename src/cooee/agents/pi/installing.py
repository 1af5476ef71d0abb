"""Copies of the extension. pi never loads it from our package, which an upgrade would change."""

import hashlib
import json
import sys
from pathlib import Path

_SOURCE = Path(__file__).parent / "extension"


def config(hosted: dict[str, object] | None = None) -> str:
    return json.dumps({"command": [sys.executable, "-P", "-m", "cooee"], "hosted": hosted})


def sources() -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(_SOURCE.glob("*.ts"))}


def shared_name(texts: dict[str, str] | None = None) -> str:
    return f"pi-{hashlib.sha256(json.dumps(texts or sources()).encode()).hexdigest()[:16]}"


def shared_copy(parent: str) -> tuple[str, dict[str, str]]:
    """The entry point, and the files by path. pi takes a second to compile it at each new path, so
    sessions share one folder for each version of the source."""
    texts = sources()
    folder = f"{parent}/{shared_name(texts)}/cooee"
    return f"{folder}/index.ts", {f"{folder}/{name}": text for name, text in texts.items()}
