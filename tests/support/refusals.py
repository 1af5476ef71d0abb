"""How providers fail, for `Model.refusal`. Each takes the request's dialect, None for Anthropic's,
and gives a status, a body and headers, or None to let the request through."""

import time


def _error(status, anthropic, openai, message):
    def refusal(dialect):
        kind = openai if dialect else anthropic
        return status, {"type": "error", "error": {"type": kind, "code": kind, "message": message}}

    return refusal


rate_limit = _error(429, "rate_limit_error", "rate_limit_exceeded", "Slow down")
outage = _error(500, "api_error", "server_error", "Internal server error")
login = _error(401, "authentication_error", "invalid_api_key", "The token has expired")
full_context = _error(
    400,
    "invalid_request_error",
    "context_length_exceeded",
    "prompt is too long: 9 tokens > 8 maximum",
)


def usage_limit(seconds):
    """It resets so long after the first request, since an agent's start may take any time."""

    def refusal(dialect):
        at = refusal.resets_at = refusal.resets_at or int(time.time() + seconds)
        if time.time() >= at:
            return None
        if dialect:
            body = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": at}
            prefix = "x-codex-primary-"
            headers = {"used-percent": 100, "window-minutes": 300, "reset-at": at}
        else:
            body = {"type": "rate_limit_error", "message": "This would exceed your limit"}
            prefix = "anthropic-ratelimit-unified-"
            headers = {"status": "rejected", "reset": at, "representative-claim": "five_hour"}
        return 429, {"error": body}, {prefix + name: value for name, value in headers.items()}

    refusal.resets_at = None
    return refusal
