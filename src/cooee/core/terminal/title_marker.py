"""The title marker: `phux-ask[ID]:QUESTION?s=A|B`."""

import re

from msgspec import Struct

_MARKER = re.compile(r"phux-ask(?:\[([^]]*)\])?:(.*)", re.DOTALL)


class Marker(Struct):
    id: str
    question: str
    options: list[str]


def parse(title: str) -> Marker | None:
    if not (match := _MARKER.fullmatch(title)):
        return None
    question, _, options = match[2].partition("?s=")
    if not question:
        return None
    return Marker(match[1] or "", question, [option for option in options.split("|") if option])
