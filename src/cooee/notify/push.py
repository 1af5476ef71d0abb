"""Web Push, encrypted for one device."""

import base64
import contextlib
import hmac
import re
import time
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

import msgspec
import requests
from py_vapid import Vapid
from pywebpush import WebPushException, webpush

from cooee.core.text import age, one_line
from cooee.notify import vapid
from cooee.notify.message import Batch, Message, Outcome

_KEPT_FOR = 24 * 3600  # by the push service, for a phone that is off
_TOKEN_LASTS = 12 * 3600  # Apple refuses over a day, and the two clocks may differ
_TIMEOUT = 15
_REASON = 160


def send(batch: Batch, message: Message) -> Outcome:
    service = urlsplit(batch.endpoint).hostname or ""
    batch.authorization = batch.authorization or _sign(batch)
    headers: dict[str, str | int | float] = {
        "Authorization": batch.authorization,
        "Urgency": "high" if message.urgent else "normal",
        "Topic": _topic(batch.secret, message.tag),
    }
    outcome = Outcome()
    try:
        with requests.Session() as session:
            session.max_redirects = 0
            webpush(
                {"endpoint": batch.endpoint, "keys": batch.keys},
                msgspec.json.encode(message).decode(),
                ttl=_KEPT_FOR,
                timeout=_TIMEOUT,
                headers=headers,
                requests_session=session,
            )
    except WebPushException as error:
        if not isinstance(error.response, requests.Response):
            raise
        outcome = _refusal(service, batch, error.response)
        if error.response.status_code in (401, 403):
            batch.authorization = ""
    except requests.RequestException as error:
        outcome = Outcome(f"cannot reach {service} ({type(error).__name__})")
    outcome.authorization = batch.authorization
    return outcome


def _sign(batch: Batch) -> str:
    page, endpoint = urlsplit(batch.page), urlsplit(batch.endpoint)
    # Apple refuses a contact on localhost.
    is_named = page.scheme == "https" and "." in (page.hostname or "")
    claims = {
        "sub": f"https://{page.hostname}" if is_named else "mailto:cooee@example.com",
        "aud": f"{endpoint.scheme}://{endpoint.netloc}",
        "exp": int(time.time()) + _TOKEN_LASTS,
    }
    return str(Vapid(vapid.private_key(batch.secret)).sign(claims)["Authorization"])


def _topic(secret: bytes, tag: str) -> str:
    """A push replaces one of the same topic that still waits for the phone. The service can read
    this, so it is a digest; Apple decodes it, so it is whole base64, of at most 32 characters."""
    return base64.urlsafe_b64encode(
        hmac.digest(secret, b"topic " + tag.encode(), "sha256")[:24]
    ).decode()


def _refusal(service: str, batch: Batch, response: requests.Response) -> Outcome:
    status = response.status_code
    if reason := _reason(response, batch):
        reason = f" ({reason})"
    if status in (404, 410):
        return Outcome(
            f"its subscription has ended{reason}; turn notifications on in the page", True
        )
    wait = _retry_after(response.headers.get("Retry-After", "").strip())
    asked = f", and asks to wait {age(wait)}" if wait else ""
    return Outcome(f"{service} refused it with status {status}{reason}{asked}", retry_after=wait)


def _reason(response: requests.Response, batch: Batch) -> str:
    """Apple gives JSON with `reason`, Mozilla with `message`, and Google plain text. HTML is a
    proxy's page. The endpoint's path and the token are secrets, and are left out."""
    text = response.content[:4096].decode(errors="replace").strip()
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        match msgspec.json.decode(text):
            case {"reason": str(text)} | {"message": str(text)} | {"error": {"message": str(text)}}:
                pass
    for part in re.findall(r"[\w%.:=+-]{16,}", f"{batch.endpoint} {batch.authorization}"):
        text = text.replace(part, "…")
    return "" if text.startswith("<") else one_line(text)[:_REASON]


def _retry_after(header: str) -> float:
    """It is a number of seconds, or a date. A longer wait than a push is kept for is a mistake."""
    wait = 0.0
    with contextlib.suppress(ValueError, OverflowError):
        if header.isdecimal():
            wait = float(header)
        elif date := parsedate_tz(header):
            wait = mktime_tz(date) - time.time()
    return min(max(wait, 0), _KEPT_FOR)
