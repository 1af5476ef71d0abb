"""Failures and plan limits, for an agent that passes on only what its provider said."""

import re
from collections.abc import Iterator, Mapping

from cooee.core.records import FailureKind
from cooee.core.session.usage import window_name

_ANTHROPIC = "anthropic-ratelimit-unified-"
_CHATGPT = "x-codex-primary-", "x-codex-secondary-"
_CONTEXT = re.compile(
    r"(?i)prompt is too long|context.(length|window|size|overflow)|maximum context"
)
_NO_CREDIT = re.compile(r"(?i)insufficient.quota|billing|credit balance")
_NO_LOGIN = re.compile(r"(?i)no api key|/login|authentication|refresh.token")
_NO_CONNECTION = re.compile(
    r"(?i)connection|network|socket|stream|fetch failed|terminated|timed? ?out|overloaded|ECONN"
)
_RESET_IN = re.compile(r"Try again in ~(\d{1,6}) min")  # pi's words for ChatGPT's own time
_LATEST = 1e11  # seconds; a later time breaks the calendar


def read(
    message: str, status: int | None, headers: Mapping[str, str], now: float
) -> tuple[FailureKind, float | None]:
    """With the time at which a limit resets, if that is known."""
    message = message[:4000]
    if not status and (leading := re.match(r"([45]\d\d)\b", message)):
        status = int(leading[1])
    if resets_at := _plan_reset(message, headers, now):
        return "usage_limit", resets_at
    if _CONTEXT.search(message):
        return "context", None
    if _NO_CREDIT.search(message):  # which no wait mends
        return "other", None
    if status == 429:
        return "rate_limit", None
    if status == 401 or _NO_LOGIN.search(message):
        return "login", None
    is_refusal = status and 400 <= status < 500 and status != 408
    is_outage = (status or 0) >= 500 or status == 408 or _NO_CONNECTION.search(message)
    return "outage" if is_outage and not is_refusal else "other", None


def _plan_reset(message: str, headers: Mapping[str, str], now: float) -> float | None:
    if headers.get(_ANTHROPIC + "status") == "rejected":
        return as_time(headers.get(_ANTHROPIC + "reset"))
    full = (it for it in _CHATGPT if (as_time(headers.get(it + "used-percent")) or 0) >= 100)
    if resets := list(filter(None, (as_time(headers.get(it + "reset-at")) for it in full))):
        return max(resets)
    told = _RESET_IN.search(message)
    return now + 60 * int(told[1]) + 30 if told else None  # it is rounded to the minute


def plan_windows(headers: Mapping[str, str]) -> Iterator[tuple[str, float, float | None]]:
    """As `usage.report_limits` takes them."""
    for key, name in (("5h", "5-hour"), ("7d", "weekly")):
        if (used := f"{_ANTHROPIC}{key}-utilization") in headers:
            resets_at = as_time(headers.get(f"{_ANTHROPIC}{key}-reset"))
            yield name, 100 * (as_time(headers[used]) or 0), resets_at
    for prefix in _CHATGPT:
        if (used := prefix + "used-percent") in headers:
            name = window_name(
                as_time(headers.get(prefix + "window-minutes")), prefix.split("-")[2]
            )
            yield name, as_time(headers[used]) or 0, as_time(headers.get(prefix + "reset-at"))


def as_time(value: object) -> float | None:
    """A provider's number, if it is one that a calendar can show."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return number if 0 < number < _LATEST else None
