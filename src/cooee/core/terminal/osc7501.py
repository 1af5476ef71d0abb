"""OSC 7501, the Program Status Protocol."""

import base64

from msgspec import Struct

from cooee.core.records import State

_MESSAGE_LIMIT = 2048
_STATES: dict[str, State] = {
    "idle": "idle",
    "working": "working",
    "done": "done",
    "blocked": "waiting",
    "error": "failed",
    "clear": "unknown",
}


class Report(Struct, frozen=True):
    state: State
    kind: str = ""
    message: str = ""


def parse(body: str) -> Report | None:
    """The program's own report. None for a child's record, or an unknown state."""
    fields = {key: value for key, _, value in (part.partition("=") for part in body.split(":"))}
    state = _STATES.get(fields.get("state", ""))
    if state is None or fields.get("id"):
        return None
    try:
        message = base64.b64decode(fields.get("msg", "") + "==")[:_MESSAGE_LIMIT]
    except ValueError:
        message = b""
    return Report(state, fields.get("kind", ""), message.decode(errors="replace"))
