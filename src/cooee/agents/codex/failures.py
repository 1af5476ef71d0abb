"""Why a turn of Codex's failed, and when its plan's limit resets."""

from typing import Any

import msgspec
from msgspec import Struct

from cooee.agents import provider_errors
from cooee.agents.codex.protocol import Failure, Record
from cooee.core.records import FailureKind
from cooee.core.session import failures
from cooee.core.session.ledger import Ledger

_KINDS: dict[str, FailureKind] = {
    "usageLimitExceeded": "usage_limit",
    "rateLimitExceeded": "rate_limit",
    "serverOverloaded": "outage",
    "internalServerError": "outage",
    "unauthorized": "login",
    "contextWindowExceeded": "context",
}


class Window(Record):
    used_percent: float = 0
    window_duration_mins: float | None = None
    resets_at: float | None = None


class Limits(Record):
    limit_id: str | None = None
    limit_name: str | None = None
    primary: Window | None = None
    secondary: Window | None = None


class _Update(Record):
    rate_limits: Limits


class _Error(Record):
    error: Failure
    thread_id: str = ""
    will_retry: bool = False


class Memory(Struct):
    primary: Window | None = None
    secondary: Window | None = None


def on_limits(memory: Memory, params: Any) -> Limits:
    """A window that is left out has not changed."""
    limits = msgspec.convert(params, _Update).rate_limits
    memory.primary = limits.primary or memory.primary
    memory.secondary = limits.secondary or memory.secondary
    return limits


def on_error(ledger: Ledger, params: Any, thread: str) -> None:
    told = msgspec.convert(params, _Error)
    if told.will_retry and told.thread_id == thread:
        ledger.report_doing(f"Retrying: {told.error.message[:200]}")


def explain(ledger: Ledger, memory: Memory, error: Failure) -> None:
    info, status = error.codex_error_info, None
    if isinstance(info, dict):  # one key, which names the kind
        details = next(iter(info.values()), None)
        status = details.get("httpStatusCode") if isinstance(details, dict) else None
    kind = _KINDS.get(info) if isinstance(info, str) else None
    kind = kind or provider_errors.read(error.message, status, {}, ledger.now)[0]
    full = (it for it in (memory.primary, memory.secondary) if it and it.used_percent >= 100)
    resets = filter(None, (provider_errors.as_time(it.resets_at) for it in full))
    failures.explain(ledger, kind, max(resets, default=None) if kind == "usage_limit" else None)
