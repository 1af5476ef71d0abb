"""Copies of the extension. pi never loads it from our package, which an upgrade would change."""

import json
import sys
from pathlib import Path

_SOURCE = Path(__file__).parent / "extension"


def files(hosted: dict[str, object] | None = None) -> dict[str, str]:
    config = {"command": [sys.executable, "-P", "-m", "cooee"], "hosted": hosted}
    sources = {path.name: path.read_text(encoding="utf-8") for path in sorted(_SOURCE.glob("*.ts"))}
    return {**sources, "config.json": json.dumps(config)}
