"""Reading the conversations that agents save, one JSON object a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

_RECENT = 10
_HEAD = 2 << 20  # the first prompt is in this much, however long the file has grown


def entries(path: Path) -> Iterator[dict[str, Any]]:
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            lines = file.read(_HEAD).split(b"\n")
    except OSError:
        return
    for line in lines:
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict):
            yield entry


def user_text(entry: dict[str, Any]) -> str:
    match entry:
        case {"message": {"role": "user", "content": str(text)}}:
            return text
        case {"message": {"role": "user", "content": [*parts]}}:
            return " ".join(
                str(part.get("text", "")) for part in parts if isinstance(part, dict)
            ).strip()
    return ""


def newest(paths: Iterable[Path]) -> list[Path]:
    return sorted(
        (path for path in paths if path.is_file()), key=lambda path: -path.stat().st_mtime
    )[:_RECENT]


def value_of(arguments: list[str], *flags: str) -> str | None:
    """What follows one of `flags`. Empty if it is there with no value."""
    for flag, following in zip(arguments, [*arguments[1:], ""], strict=True):
        name, joined, value = flag.partition("=")
        if flag == "--":
            break
        if name in flags:
            return value if joined else "" if following.startswith("-") else following
    return None
