"""Printing for people and for scripts."""

from __future__ import annotations

import json
import os
import sys

from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"


def warn(message: str) -> None:
    print(f"cooee: {one_line(message)}", file=sys.stderr)


class Slow:
    """Says what is being waited for, at a terminal, from one second in until it is over."""

    def __init__(self, what: str) -> None:
        import threading

        self._line, self._shown = f"cooee: {one_line(what)}…", False
        self._timer = threading.Timer(1, self._show)

    def _show(self) -> None:
        self._shown = True
        room = (os.get_terminal_size(2).columns or 80) - 1  # a second row would not be erased
        print(self._line[:room], end="", file=sys.stderr, flush=True)

    def __enter__(self) -> None:
        if sys.stderr.isatty():
            self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def print_json_list(items: Iterable[object]) -> None:
    """As `print_json` prints a list, but with one item in memory at a time."""
    width, line = (2, "\n") if sys.stdout.isatty() else (None, "")
    lead = "["
    for item in items:
        sys.stdout.write(lead + json.dumps([item], indent=width)[1:-1].removesuffix(line))
        lead = "," if line else ", "
    print("[]" if lead == "[" else line + "]")


def style(text: str, code: str) -> str:
    if not code or not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\x1b[{code}m{text}\x1b[0m"


def columns() -> int:
    """Output that is not for a terminal is never cut."""
    return (os.get_terminal_size(1).columns or 80) if sys.stdout.isatty() else sys.maxsize


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(
        0 if combining(each) else 2 if east_asian_width(each) in "WF" else 1 for each in text
    )


def cut(text: str, cells: int) -> str:
    if width(text) <= cells:
        return text
    text = text[: max(cells, 0)]
    while text and width(text) >= cells:
        text = text[:-1]
    return text + "…" if cells > 0 else ""


def pad(text: str, cells: int) -> str:
    text = cut(text, cells)
    return text + " " * (cells - width(text))


def indent(text: str, prefix: str = "  ") -> str:
    return "\n".join(prefix + line if line else "" for line in text.split("\n"))
