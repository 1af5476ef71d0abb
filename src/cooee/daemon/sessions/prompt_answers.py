"""Waiting for the answer to one prompt, whatever the session is sent before or after it."""

from cooee.core.errors import NOT_FOUND, TIMED_OUT, CooeeError
from cooee.core.model import Turn
from cooee.core.session import prompt_answers, turn_end
from cooee.core.text import one_line
from cooee.daemon.sessions import waiting
from cooee.daemon.state.live import LiveSession
from cooee.daemon.state.store import Store


def require_agent(live: LiveSession) -> None:
    if live.session.agent == "plain":
        raise CooeeError(
            f"{live.session.name!r} is a plain program, which tells of no answer; "
            f"`cooee peek {live.id}` shows its screen"
        )


async def wait(store: Store, live: LiveSession, prompt: str | None, timeout: float | None) -> Turn:
    """Raises unless it has completed. With no `prompt`, the one that the session began with."""
    require_agent(live)
    search, ends = _Search(store, live, prompt), list[Turn | CooeeError]()

    def is_over() -> bool:
        try:
            ends.extend(filter(None, [search.answer()]))
        except CooeeError as error:
            ends.append(error)
        return bool(ends)

    if not await live.watch.until(is_over, timeout):
        it = live.session
        told = f"timed out: {waiting.standing(live)}; `cooee wait {it.id}` waits on"
        raise CooeeError(told, TIMED_OUT)
    if isinstance(end := ends[0], CooeeError):
        raise end
    return end


class _Search:
    def __init__(self, store: Store, live: LiveSession, prompt: str | None) -> None:
        self._store, self._live, self._prompt = store, live, prompt

    def answer(self) -> Turn | None:
        """None while it may yet come."""
        live = self._live
        if live.removed:
            raise self._trouble("has been removed", NOT_FOUND)
        if not (number := self._number()):
            return None
        if not (turn := self._turn(number)):
            raise self._trouble("has had so many turns since that this one is not kept", NOT_FOUND)
        turn = prompt_answers.follow(turn, lambda it: self._turn(it.number + 1))
        if not prompt_answers.is_final(live.ledger, turn):
            return None
        if turn.outcome == "completed":
            return turn
        if turn.outcome == "failed":
            why = turn.answer or live.session.note
            raise self._trouble(f"failed: {why[:300]}" if why else "failed")
        raise self._trouble(
            "was interrupted" if turn.outcome == "interrupted" else "told no answer"
        )

    def _number(self) -> int:
        """Of the turn that the prompt began, or 0 while it may yet begin one."""
        live, it = self._live, self._live.session
        prompt = live.prompt(self._prompt or it.first_prompt or "")
        if prompt and prompt.state == "failed":
            raise self._trouble(f"has not taken the prompt: {prompt.note}")
        if prompt and not prompt.pending:
            if not prompt.turn:
                raise self._trouble("took the prompt as a command, which has no answer")
            return prompt.turn
        if self._prompt and not prompt:
            raise self._trouble(f"has no prompt {self._prompt[:80]!r}", NOT_FOUND)
        if it.first_turn and not prompt:
            return it.first_turn
        if it.ended and turn_end.is_over(live.ledger):
            why = it.note or f"it is {it.state}"
            raise self._trouble(f"has not taken the prompt: {why}")
        if not prompt and turn_end.is_over(live.ledger) and not waiting.may_have_own_prompt(live):
            raise self._trouble("was given no prompt, so it has no answer")
        return 0

    def _turn(self, number: int) -> Turn | None:
        if (latest := self._live.ledger.turn) and latest.number <= number:
            return latest if latest.number == number else None
        found = self._store.turns_after(self._live.id, number - 1, most=1, size=1)
        return next((each for each in found if each.number == number), None)

    def _trouble(self, what: str, *code: int) -> CooeeError:
        return CooeeError(f"{self._live.session.name!r} {one_line(what)}", *code)
