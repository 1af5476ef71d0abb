"""The part of a ledger that is about steps: what an agent says and does within a turn.

An adapter names each step by a key of its own. To begin or end one twice changes nothing, so two
sources may tell of the same step, in either order.
"""

from collections.abc import Callable

from msgspec import Struct

from cooee.core import limits
from cooee.core.model import Turn
from cooee.core.records import Outcome, StepKind, StepState
from cooee.core.text import shorten, well_formed

_KEY = 200


class Step(Struct, kw_only=True, omit_defaults=True):
    key: str
    turn: int
    kind: StepKind
    text: str
    state: StepState
    result: str | None = None
    nested: bool = False  # a subagent took it
    detached: bool = False  # the turn does not wait for it, and it may go on afterwards
    started_at: float
    ended_at: float | None = None


class StepLedger:
    """Steps are many, so only those of the present change are in memory."""

    def __init__(
        self, now: Callable[[], float], turn: Callable[[], Turn | None], folder: str
    ) -> None:
        self.changed: dict[str, Step] = {}
        self.stored: Callable[[str], Step | None] = lambda _: None
        self.stored_running: Callable[[], list[Step]] = list
        self._now, self._turn, self._folder = now, turn, folder

    def get(self, key: str) -> Step | None:
        return self.changed.get(key[:_KEY]) or self.stored(key[:_KEY])

    def in_brief(self, call: str) -> str:
        """A tool and its file, which is named from the session's folder."""
        tool, space, subject = call.partition(" ")
        return tool + space + subject.removeprefix(f"{self._folder}/")

    def begin(
        self,
        key: str,
        text: str,
        kind: StepKind = "tool",
        at: float | None = None,
        nested: bool = False,
        late: bool = False,
    ) -> Step | None:
        """None if it is known already. One that is told `late` may belong to the turn before."""
        if not (turn := self._turn()) or self.get(key):
            return None
        at = at or self._now()
        is_earlier = late and at < turn.started_at and turn.number > 1
        is_over = is_earlier or (late and turn.outcome != "running")
        self.changed[key[:_KEY]] = step = Step(
            key=key[:_KEY],
            turn=turn.number - is_earlier,
            kind=kind,
            text=_cut(text, limits.STEP_TEXT)
            if kind == "text"
            else _cut(self.in_brief(text), limits.STEP_LINE),
            state="unknown" if is_over else "running",
            nested=nested,
            detached=nested,
            started_at=at,
        )
        return step

    def end(
        self,
        key: str,
        state: StepState = "done",
        result: str | None = None,
        at: float | None = None,
        seconds: float | None = None,
    ) -> None:
        """`seconds` is the agent's own measure, which leaves out the wait for a permission."""
        if not (step := self.get(key)) or step.state not in ("running", "unknown"):
            return
        step.state, step.ended_at = state, max(step.started_at, at or self._now())
        step.result = _ends(result or "") or None
        if seconds is not None:
            step.started_at = max(step.started_at, step.ended_at - max(0, seconds))
        self.changed[step.key] = step

    def say(
        self,
        key: str,
        text: str,
        kind: StepKind = "text",
        at: float | None = None,
        late: bool = False,
    ) -> None:
        """A step that takes no time: interim text, or a notice."""
        if text.strip() and (step := self.begin(key, text, kind, at, late=late)):
            step.state, step.ended_at = "done", step.started_at

    def detach(self, key: str) -> None:
        if step := self.get(key):
            step.detached, self.changed[step.key] = True, step

    def running(self) -> list[Step]:
        known = {each.key: each for each in self.stored_running()} | self.changed
        return [each for each in known.values() if each.state == "running"]

    def close(self, outcome: Outcome, everything: bool = False) -> None:
        """The turn is over, or with `everything` the process. A step whose end nobody has told is
        not said to have succeeded."""
        for step in self.running():
            if everything or not step.detached:
                is_stopped = outcome in ("interrupted", "failed")
                step.state = "stopped" if is_stopped else "unknown"
                step.ended_at = max(step.started_at, self._now()) if is_stopped else None
                self.changed[step.key] = step


def _cut(text: str, limit: int) -> str:
    return shorten(well_formed(text[: 2 * limit]).strip(), limit)


def _ends(output: str) -> str:
    """Its beginning says what it is, and its end how it went."""
    half = limits.STEP_RESULT // 2
    if len(output) > limits.STEP_RESULT:
        output = f"{output[:half]}\n…\n{output[3 - half :]}"
    return well_formed(output).strip()
