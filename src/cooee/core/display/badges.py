"""What a list says of a session beside its state, the same in every front end."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.core.records import Session


def badges(session: Session) -> list[str]:
    found = ["asleep"] if session["hibernated"] else []
    found = found if session["reachable"] else ["unreachable"]
    if tree := session["worktree"]:
        size = f" +{tree['added']} −{tree['removed']}" if tree["files"] else ""
        found.append(tree["branch"] + size)
    return found
