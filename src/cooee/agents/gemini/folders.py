"""Where Gemini CLI keeps things."""

import os
from collections.abc import Mapping
from pathlib import Path


def home(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or os.path.expanduser("~"), ".gemini")


def extension(env: Mapping[str, str]) -> Path:
    return home(env) / "extensions" / "cooee"
