"""Which sessions are listed, in which group and order. `core/display/rows.py` adds the words."""

from collections.abc import Iterator

from cooee.core import records
from cooee.core.model import Ask
from cooee.core.worktrees import section
from cooee.daemon.asks.registry import Asks
from cooee.daemon.state import show
from cooee.daemon.state.live import LiveSession

_ENDED_DAYS, _PAUSED_DAYS = 1, 14  # for which one with no process stays listed


def listed_until(live: LiveSession) -> float | None:
    it = live.session
    if it.is_queued:
        return None
    if not it.ended or it.pinned or live.asks.live or live.ledger.prompts or live.ledger.jobs:
        return None
    return max(it.changed_at, it.ended_at) + 86400 * (_PAUSED_DAYS if it.pause else _ENDED_DAYS)


def is_listed(live: LiveSession) -> bool:
    return (until := listed_until(live)) is None or until >= live.clock.time()


def shown_ask(live: LiveSession) -> Ask | None:
    blocking = sorted(live.asks.awaited(), key=lambda ask: (ask.state != "open", ask.created_at))
    failure = live.session.failure and live.asks.live.get(live.session.failure.ask or "")
    return blocking[0] if blocking else failure or live.ledger.next_step


def news(live: LiveSession) -> records.Unseen | None:
    """An end that is worth an alert. "Done" is not while more is to come (a prompt, or a job that
    will end), nor when the turn left a next step, which has an alert of its own."""
    session, ledger = live.session, live.ledger
    if session.seen or session.failure or session.state not in ("done", "failed"):
        return None
    if session.state == "failed":
        return "failed"
    if show.is_stale(session):  # the alert is to say what has become of its worktree
        return None
    goes_on = ledger.unheld_prompts or ledger.owes_notice or (ledger.turn and ledger.turn.ask)
    return None if goes_on or ledger.awaited_jobs() else "done"


def group(live: LiveSession) -> records.Group:
    session, ask = live.session, shown_ask(live)
    if ask and (ask.blocking or session.state != "working"):
        return "needs_input"
    is_up = not session.ended or session.wake_at or session.is_queued
    works = session.state in ("working", "unknown") and is_up
    return "working" if works or (session.failure and session.failure.goes_on) else "done"


def counted_as(
    group: records.Group, state: records.State, tree: records.Worktree | None
) -> list[str]:
    """So that each section's size follows from the counts. Working is `working` and `unknown`. Work
    to review stays in its state's count too, which scripts have always read."""
    if group == "needs_input":
        return ["waiting"]
    if group == "working":
        return ["unknown" if state == "unknown" else "working"]
    own = "stopped" if state in ("unknown", "working") else state
    return [own, "review", f"review_{own}"] if section(group, state, tree) == "review" else [own]


def of_session(asks: Asks, live: LiveSession) -> records.RowFacts:
    session, ask = live.session, shown_ask(live)
    row: records.RowFacts = {
        "key": live.id,
        "group": group(live),
        "rank": (0, -session.changed_at),
        "session": show.session(live.ledger),
        "ask": asks.show(ask) if ask else None,
        "more_asks": max(0, len(live.asks.awaited()) - 1),
        "shortcut": False,
        "news": news(live),
    }
    if session.is_queued and session.deferral:
        row["rank"] = session.deferral.order, -session.changed_at
    if ask and row["group"] == "needs_input":
        is_step = ask.kind == "next_step"
        row["rank"] = int(is_step), ask.created_at
        row["shortcut"] = is_step and ask.state == "open" and not live.ledger.due_prompts
    return row


def of_scripts(asks: Asks) -> Iterator[records.RowFacts]:
    """One for each ask from outside any session."""
    for ask in asks.outside_sessions():
        yield {
            "key": f"ask:{ask.id}",
            "group": "needs_input",
            "rank": (0, ask.created_at),
            "session": None,
            "ask": asks.show(ask),
            "more_asks": 0,
            "shortcut": False,
            "news": None,
        }
