"""What has been used on each day, by agent and repository, and the latest word on each plan.
Neither belongs to a session, so both outlast its removal."""

from contextlib import suppress
from typing import TypeVar

from msgspec import DecodeError, json

from cooee.core import records
from cooee.core.display.usage import day_of
from cooee.core.model import Session, Usage
from cooee.daemon.state import show
from cooee.daemon.state.store import Store

T = TypeVar("T")
_SUMS, _LIMITS = "usage", "plan_limits"  # shelves
_KEPT_LIMITS = 50


def _read(kind: type[T], *texts: str | None) -> list[T]:
    found = []
    for text in filter(None, texts):
        with suppress(DecodeError):
            found.append(json.decode(text, type=kind))
    return found


def add(store: Store, session: Session, before: Usage, now: float) -> None:
    """Call in the transaction that stores the session, so that a kill cannot part the two."""
    after = session.usage
    is_same = (after.input_tokens, after.output_tokens) == (
        before.input_tokens,
        before.output_tokens,
    )
    if is_same and after.cost_usd == before.cost_usd:
        return
    key = f"{day_of(now)} {session.agent} {session.repository or ''}"
    empty: records.UsageSum = {
        "day": day_of(now),
        "agent": session.agent,
        "repository": session.repository,
        "host": None,
        "input_tokens": 0,
        "output_tokens": 0,
        "cost_usd": None,
    }
    it = next(iter(_read(records.UsageSum, store.entry(_SUMS, key))), empty)
    it["input_tokens"] += (after.input_tokens or 0) - (before.input_tokens or 0)
    it["output_tokens"] += (after.output_tokens or 0) - (before.output_tokens or 0)
    if cost := (after.cost_usd or 0) - (before.cost_usd or 0):
        it["cost_usd"] = round((it["cost_usd"] or 0) + cost, 9)
    store.put_entry(_SUMS, key, it)


def of_day(store: Store, day: str) -> list[records.UsageSum]:
    return _read(records.UsageSum, *store.entries_beginning(_SUMS, f"{day} "))


def keep_limits(store: Store, session: Session) -> None:
    """After a restart, one session's old news may come after another's newer."""
    for limit in show.plan_limits(session):
        key = f"{limit['agent']} {limit['window']}"
        known = _read(records.PlanLimit, store.entry(_LIMITS, key))
        if all(each["reported_at"] <= limit["reported_at"] for each in known):
            store.put_latest_entry(_LIMITS, key, limit, _KEPT_LIMITS)


def limits(store: Store) -> list[records.PlanLimit]:
    return _read(records.PlanLimit, *(data for _, data in store.entries(_LIMITS)))
