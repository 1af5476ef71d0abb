"""Methods about the web page and its devices."""

import base64
import binascii
import os
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, structs

from cooee import agents
from cooee.core import records
from cooee.core.errors import CooeeError
from cooee.daemon.api.methods.table import Call, Params, method
from cooee.daemon.web.devices import Device, Subscription


class Start(Params):
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    listen: str | None = None
    url: str | None = None
    cert: str | None = None
    key: str | None = None


# Neither is marked as a change, since the result of one is stored, and these hold a secret.
@method("web/start")
async def start(call: Call, params: Start) -> records.Pairing:
    """Serves the page, also after restarts, and makes a pairing. What is not given stays as it last
    was, and an empty string clears it. Port 0 picks a free one; `cert` and `key` are absolute
    paths."""
    call.actor.require_desk("start the web page")
    given = {name: value for name, value in structs.asdict(params).items() if value is not None}
    if not all(os.path.isabs(path) for path in (params.cert, params.key) if path):
        raise CooeeError("give cert and key as absolute paths")
    await call.services.web.start(structs.replace(call.services.web.address, on=True, **given))
    return await pair(call, Pair())


class Pair(Params):
    view_only: bool = False


@method("web/pair")
async def pair(call: Call, params: Pair) -> records.Pairing:
    """A link and a short code. Either pairs one device, once, within 10 minutes."""
    call.actor.require_desk("pair a device")
    web = call.services.web
    async with web.switching:
        if web.trouble or not web.address.on:
            raise CooeeError(web.trouble or "the web page is off; run `cooee web start`")
    secret, code, expires_at = call.services.devices.invite(params.view_only)
    return {
        "url": f"{web.address.link}#pair={secret}",
        "code": code,
        "page": web.address.link,
        "view_only": params.view_only,
        "expires_at": expires_at,
    }


@method("web/status", public=False)
async def status(call: Call, params: Params) -> dict[str, str | None]:
    async with (web := call.services.web).switching:
        return {"page": web.address.link if web.address.on else None, "trouble": web.trouble}


@method("web/stop", changes=True)
async def stop(call: Call, params: Params) -> None:
    """Stops serving the page, and sending Web Push. Devices stay paired."""
    call.actor.require_person("stop the web page")
    await call.services.web.stop()


def _show(device: Device) -> records.Device:
    return {
        "id": device.id,
        "name": device.name,
        "view_only": device.view_only,
        "subscribed": device.subscription is not None,
        "paired_at": device.paired_at,
        "seen_at": device.seen_at,
    }


@method("web/devices")
async def devices(call: Call, params: Params) -> list[records.Device]:
    """The paired devices. `subscribed` ones get Web Push."""
    return [_show(device) for device in call.services.devices.all.values()]


class Revoke(Params):
    device: str


@method("web/revoke", changes=True)
async def revoke(call: Call, params: Revoke) -> None:
    """Unpairs a device, by its id or name. Its open streams end, and its buttons stop working."""
    call.actor.require_person("revoke a device")
    call.services.web.revoke(call.services.devices.find(params.device).id)


def _own(call: Call) -> Device:
    if not call.caller.device:
        raise CooeeError("only a paired device can call this")
    return call.caller.device


@method("device/get", public=False)
async def get(call: Call, params: Params) -> records.OwnDevice:
    from cooee.notify import vapid

    device = _own(call)
    failure = call.services.notifier.targets.failure(device.id)
    # It quotes the endpoint's reply, and a view-only device must not read any server through that.
    if failure and device.view_only:
        failure = "`cooee doctor` says why"
    return {
        **_show(device),
        "push_key": vapid.public_key(call.services.store.secret),
        "push_failure": failure,
        "example": f"cooee {agents.EXAMPLE}",
    }


class Subscribe(Params):
    subscription: Subscription | None = None


@method("device/subscribe", public=False)
async def subscribe(call: Call, params: Subscribe) -> None:
    device = _own(call)
    if params.subscription:
        _check(params.subscription, device)
    call.services.devices.subscribe(device.id, params.subscription)
    if params.subscription != device.subscription:
        call.services.notifier.targets.forget_failure(device.id)


def _check(subscription: Subscription, device: Device) -> None:
    try:
        parts = urlsplit(subscription.endpoint)
        sizes = {
            name: len(base64.urlsafe_b64decode(key + "=="))
            for name, key in subscription.keys.items()
        }
    except (ValueError, binascii.Error):
        raise CooeeError("the subscription cannot be read") from None
    if sizes != {"p256dh": 65, "auth": 16} or len(subscription.endpoint) > 2048:
        raise CooeeError("the subscription's keys or endpoint have the wrong size")
    # A view-only device must not be able to make the daemon post to a local service.
    is_local = parts.scheme == "http" and parts.hostname == "127.0.0.1" and not device.view_only
    if not (parts.scheme == "https" and parts.hostname) and not is_local:
        raise CooeeError("a push endpoint must be https")


@method("device/forget", public=False)
async def forget(call: Call, params: Params) -> None:
    call.services.web.revoke(_own(call).id)
