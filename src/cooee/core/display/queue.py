"""A queued prompt in words, for the command line and the view."""

from __future__ import annotations

from cooee.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import QueuedPrompt

_SENDERS = {"agent": "from an agent", "job": "from a job"}


def first_line(prompt: QueuedPrompt) -> str:
    return one_line(prompt["text"][:400]) or count(prompt["images"], "image")


def facts(prompt: QueuedPrompt) -> str:
    images = prompt["images"] and prompt["text"].strip() and count(prompt["images"], "image")
    told = _SENDERS.get(prompt["origin"]), images, one_line(prompt["note"] or "")
    return " · ".join(each for each in told if each)
