"""Copilot's tokens, context and quotas, and why a turn has failed."""

import re
from datetime import datetime

from msgspec import Struct

from cooee.agents import provider_errors
from cooee.core.records import FailureKind
from cooee.core.session import usage
from cooee.core.session.ledger import Ledger

_KINDS: dict[str, FailureKind] = {"authentication": "login", "context_limit": "context"}
_RESET_IN = re.compile(r"reset in (?=\d)(?:(\d{1,4}) hours?)?\D{0,5}(?:(\d{1,4}) minutes?)?")


class Quota(Struct, rename="camel"):
    is_unlimited_entitlement: bool = False
    entitlement_requests: float = 0
    remaining_percentage: float = 100
    reset_date: str = ""


class Measure(Struct, rename="camel"):
    """Of one request, or of the context."""

    model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    current_tokens: float | None = None
    token_limit: float | None = None
    quota_snapshots: dict[str, Quota] = {}


def on_measure(ledger: Ledger, it: Measure, is_main: bool) -> float | None:
    """When a quota that is used up resets. A subagent has a model and a context of its own."""
    usage.spend(ledger, it.input_tokens, it.output_tokens)
    if is_main:
        usage.report_model(ledger, it.model)
    if is_main and it.token_limit:
        usage.report_context(ledger, it.current_tokens, it.token_limit)
    windows = [
        (name.replace("_", " "), 100 - quota.remaining_percentage, _time(quota.reset_date))
        for name, quota in it.quota_snapshots.items()
        if quota.entitlement_requests > 0 and not quota.is_unlimited_entitlement
    ]
    usage.report_limits(ledger, windows)
    return max((at for _, used, at in windows if at and used >= 100), default=None)


def _time(text: str) -> float | None:
    try:
        return provider_errors.as_time(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        return None


def failure(
    kind: str, message: str, status: int | None, quota_resets_at: float | None, now: float
) -> tuple[FailureKind, float | None]:
    if kind == "quota" and quota_resets_at and quota_resets_at > now:
        return "usage_limit", quota_resets_at
    if (told := _RESET_IN.search(message[:4000])) and any(told.groups()):
        hours, minutes = (int(each or 0) for each in told.groups())
        return "usage_limit", now + 3600 * hours + 60 * (minutes + 1)  # it leaves out the seconds
    if kind in _KINDS:
        return _KINDS[kind], None
    return provider_errors.read(message, 429 if kind == "rate_limit" else status, {}, now)
