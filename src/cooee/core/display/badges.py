"""What a list says of a session beside its state, the same in every front end."""

from __future__ import annotations

from cooee.core.display.failures import goes_on_at
from cooee.core.worktrees import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from cooee.core.records import Session


def condition(session: Session) -> Literal["asleep", "unreachable", "stalled", "silent job"] | None:
    if not session["reachable"]:
        return "unreachable"
    if stalls := session["stalls"]:
        return "stalled" if stalls[0]["job"] is None else "silent job"
    return "asleep" if session["hibernated"] else None


def badges(session: Session, with_marks: bool = True) -> list[str]:
    found: list[str] = list(filter(None, [condition(session)]))
    if (failure := session.get("failure")) and failure["retry_at"]:
        found.append(goes_on_at(failure["retry_at"]))
    if held := session.get("held"):
        found.append(f"{held} held")
    if tree := session["worktree"]:
        size = f" +{tree['added']} −{tree['removed']}" if tree["files"] else ""
        found += dict.fromkeys(each["word"] for each in marks(tree) if with_marks)
        found.append(tree["branch"] + size)
    return found
