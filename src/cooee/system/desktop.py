"""A notification on this machine's own screen."""

import html
import sys

_SCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def command(title: str, body: str) -> list[str]:
    """The text is only ever an argument. A Linux desktop reads a body as markup."""
    if sys.platform == "darwin":
        return [
            "osascript",
            *(word for line in _SCRIPT for word in ("-e", line)),
            "--",
            title,
            body,
        ]
    body = html.escape(body, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=cooee", "--", title, body]
