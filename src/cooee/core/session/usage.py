"""What an agent reports of its tokens, cost, context and plan.

Agents repeat their totals, and start them again. An adapter works out what is new and gives only
that to `spend`, so a session's figures only ever grow.
"""

import re
from collections.abc import Iterable

from msgspec import structs

from cooee.core.model import PlanWindow
from cooee.core.session.ledger import Ledger
from cooee.core.text import one_line, well_formed

MOST = 10**11  # of any one report. A later time breaks the calendar, too
_WINDOWS = 8
_NAMES = {60: "hourly", 24 * 60: "daily", 7 * 24 * 60: "weekly"}


def spend(ledger: Ledger, input_tokens: int = 0, output_tokens: int = 0, cost: float = 0) -> None:
    """Input includes what a cache has served. Agents give 0 for what they do not know."""
    session, it = ledger.session, ledger.session.usage
    if 0 <= input_tokens < MOST and 0 <= output_tokens < MOST and input_tokens + output_tokens:
        it = structs.replace(
            it,
            input_tokens=(it.input_tokens or 0) + input_tokens,
            output_tokens=(it.output_tokens or 0) + output_tokens,
        )
    if 0 < cost < MOST:
        it = structs.replace(it, cost_usd=(it.cost_usd or 0) + cost)
    session.usage = it


def report_model(ledger: Ledger, model: object) -> None:
    if isinstance(model, str) and (name := one_line(well_formed(model[:100]))):
        ledger.session.model = name


def report_context(ledger: Ledger, tokens: float | None, window: float | None) -> None:
    percent = None
    if tokens is not None and window and 0 <= tokens < MOST and 1 <= window < MOST:
        percent = min(100, round(100 * tokens / window))
    ledger.session.usage = structs.replace(ledger.session.usage, context_percent=percent)


def report_limits(ledger: Ledger, told: Iterable[tuple[str, float, float | None]]) -> None:
    """Each window's name, the percentage used, and when it resets. One that is left out stands."""
    known = {each.name: each for each in ledger.session.limits}
    for name, percent, resets_at in told:
        if 0 <= percent < MOST and (resets_at is None or 0 < resets_at < MOST):
            name = re.sub(r"[^\w -]", "", name[:40])
            known[name] = PlanWindow(name, round(percent, 1), resets_at, ledger.now)
    ledger.session.limits = tuple(known.values())[-_WINDOWS:]


def window_name(minutes: float | None, otherwise: str) -> str:
    if not (minutes and 1 <= minutes < MOST):
        return otherwise
    length = round(minutes)
    size, unit = next(
        each for each in ((24 * 60, "day"), (60, "hour"), (1, "minute")) if not length % each[0]
    )
    return _NAMES.get(length, f"{length // size}-{unit}")
