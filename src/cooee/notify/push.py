"""Web Push, encrypted for one device."""

from urllib.parse import urlsplit

import msgspec
import requests
from py_vapid import Vapid
from pywebpush import WebPushException, webpush

from cooee.notify import vapid
from cooee.notify.message import Batch, Message, Outcome

_KEPT_FOR = 24 * 3600  # by the push service, for a phone that is off
_TIMEOUT = 15


def send(batch: Batch, message: Message) -> Outcome:
    page, service = urlsplit(batch.page), urlsplit(batch.endpoint).hostname
    # Apple refuses a contact on localhost.
    is_named = page.scheme == "https" and "." in (page.hostname or "")
    contact = f"https://{page.hostname}" if is_named else "mailto:cooee@example.com"
    try:
        with requests.Session() as session:
            session.max_redirects = 0
            webpush(
                {"endpoint": batch.endpoint, "keys": batch.keys},
                msgspec.json.encode(message).decode(),
                vapid_private_key=Vapid(vapid.private_key(batch.secret)),
                vapid_claims={"sub": contact},
                ttl=_KEPT_FOR,
                timeout=_TIMEOUT,
                headers={"Urgency": "high" if message.urgent else "normal"},
                requests_session=session,
            )
    except WebPushException as error:
        status = getattr(error.response, "status_code", None)
        if status in (404, 410):
            return Outcome("its subscription has ended; turn notifications on in the page", True)
        return Outcome(f"{service} refused it with status {status}")
    except requests.RequestException as error:
        return Outcome(f"cannot reach {service} ({type(error).__name__})")
    return Outcome()
