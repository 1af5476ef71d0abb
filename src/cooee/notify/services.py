"""Any service that Apprise knows. ntfy also gets a link and buttons."""

import json
import logging
import re
from logging.handlers import BufferingHandler
from urllib.parse import quote, unquote, urlencode

import apprise

from cooee.notify.message import Batch, Message, Outcome

# Slack and Discord would call a whole channel for these.
_MENTION = re.compile(r"(<(?=[!@#])|@(?=everyone|here))")
_CHATS = "Slack", "Discord", "Mattermost"
# With no images, which the phone would fetch from Apprise's own site.
_ASSET = {"app_id": "cooee", "app_desc": "cooee", "image_url_mask": "", "image_url_logo": ""}


def send(batch: Batch, message: Message) -> Outcome:
    logger = logging.getLogger("apprise")
    logger.handlers, logger.propagate = [heard := BufferingHandler(1000)], False
    asset = apprise.AppriseAsset(**_ASSET)  # type: ignore[arg-type]
    if not (service := apprise.Apprise.instantiate(batch.url, asset)):
        return Outcome("Apprise cannot use this URL: it is wrong, or needs a library", final=True)
    title, body = message.title, message.body or message.title
    link = batch.page + message.url if batch.page else ""
    if str(service.service_name) == "ntfy":
        extras = urlencode(_for_ntfy(batch, message, link), quote_via=quote)
        url = f"{batch.url}{'&' if '?' in batch.url else '?'}{extras}"
        service = (extras and apprise.Apprise.instantiate(url, asset)) or service
    else:
        body += f"\n{link}" if link else ""
        if str(service.service_name) in _CHATS:
            title, body = (_MENTION.sub("\\1\u200b", each) for each in (title, body))
    if apprise.Apprise([service], asset).notify(body, title, body_format=apprise.NotifyFormat.TEXT):
        return Outcome()
    complaints = [each.getMessage() for each in heard.buffer if each.levelno >= logging.WARNING]
    told = complaints[0] if complaints else f"{service.service_name} refused it"
    return Outcome(_without_secrets(told, batch.url)[:200])


def _without_secrets(text: str, url: str) -> str:
    """Any part of a URL may be its secret, even what looks like a host."""
    rest = url.partition("://")[2]
    parts = {part for form in (rest, unquote(rest)) for part in re.split(r"[/:@?&=#,]", form)}
    for part in sorted(filter(None, parts), key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(part)}(?!\w)", "…", text, flags=re.IGNORECASE)
    return text


def _for_ntfy(batch: Batch, message: Message, link: str) -> dict[str, str]:
    actions = [
        {
            "action": "http",
            "label": each.title,
            "url": batch.page + "act",
            "body": json.dumps({"token": each.token}),
            "clear": True,
        }
        for each in message.actions
    ]
    # Apprise unquotes these twice.
    extras = {"click": link, "actions": json.dumps(actions) if actions else ""}
    return {name: quote(value) for name, value in extras.items() if value}
