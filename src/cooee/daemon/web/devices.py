"""Paired devices, and the one-time pairings that make them. Only digests of secrets are stored."""

import hashlib
import re
import secrets
import time
from collections.abc import Callable

from msgspec import Struct, structs

from cooee.core import limits
from cooee.core.errors import LOCKED, NOT_FOUND, SETTLED, TOO_LARGE, CooeeError
from cooee.core.text import one_line
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict

PAIRING_SECONDS = 600
WRONG_TRIES = 10
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, which has no look-alikes
_LOOK_ALIKES = str.maketrans("OIL", "011")
_SEEN_WITHIN = 600


class Subscription(Struct, frozen=True):
    endpoint: str
    keys: dict[str, str]


class Device(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    digest: str
    view_only: bool
    paired_at: float
    seen_at: float
    subscription: Subscription | None = None


class Pairing(Struct, frozen=True):
    digests: tuple[str, str]  # of the link's secret and of the short code
    view_only: bool
    expires_at: float
    wrong_tries: int = 0


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _as_code(typed: str) -> str:
    return re.sub(r"[\s-]", "", typed).upper().translate(_LOOK_ALIKES)


class Devices:
    def __init__(self, store: Store, clock: Callable[[], float] = time.time) -> None:
        self.all = StoredDict(store, "devices", Device)
        self._pairings = StoredDict(store, "pairings", Pairing)
        self._clock = clock

    def invite(self, view_only: bool) -> tuple[str, str, float]:
        """A link's secret, its short code, and when they expire."""
        if len(self.all) >= limits.DEVICES:
            raise CooeeError(
                f"the limit of {limits.DEVICES} devices is reached; `cooee web revoke` one",
                TOO_LARGE,
            )
        for key in list(self._pairings)[: -limits.DEVICES]:
            self._pairings.drop(key)
        secret = secrets.token_urlsafe(18)
        code = "".join(secrets.choice(_ALPHABET) for _ in range(8))
        expires_at = self._clock() + PAIRING_SECONDS
        pairing = Pairing((_digest(secret), _digest(code)), view_only, expires_at)
        self._pairings.put(secrets.token_hex(4), pairing)
        return secret, f"{code[:4]}-{code[4:]}", expires_at

    def cancel_invitations(self) -> None:
        for key in list(self._pairings):
            self._pairings.drop(key)

    def pair(
        self, given: str, name: str, attempt: str | None = None, keep_rights_of: str | None = None
    ) -> str:
        """Each wrong try counts against every open pairing, so a code cannot be guessed.

        `attempt` is a secret of the caller's. The token follows from it, so a repeat whose first
        reply was lost gets the same one, though none is stored. `keep_rights_of` is the token that
        the caller has now: if the new one could do less, nothing is spent."""
        token = _digest(f"{attempt} {_as_code(given)}") if attempt else secrets.token_urlsafe(32)
        if self.identify(token):
            return token
        former = self.identify(keep_rights_of) if keep_rights_of else None
        now, digests = self._clock(), {_digest(given), _digest(_as_code(given))}
        unexpired = {key: each for key, each in self._pairings.items() if each.expires_at > now}
        usable = {key: each for key, each in unexpired.items() if each.wrong_tries < WRONG_TRIES}
        if unexpired and not usable:
            raise CooeeError("there were too many wrong tries; run `cooee web pair` again", LOCKED)
        for key, pairing in usable.items():
            if digests.intersection(pairing.digests):
                if pairing.view_only and former and not former.view_only:
                    raise CooeeError("that code would make this device view-only", SETTLED)
                self._pairings.drop(key)
                device = Device(
                    id=secrets.token_hex(4),
                    name=one_line(name)[:40] or "a device",
                    digest=_digest(token),
                    view_only=pairing.view_only,
                    paired_at=now,
                    seen_at=now,
                )
                self.all.put(device.id, device)
                return token
        for key, pairing in usable.items():
            self._pairings.put(key, structs.replace(pairing, wrong_tries=pairing.wrong_tries + 1))
        raise CooeeError("that code is wrong, used or expired; run `cooee web pair` for a new one")

    def identify(self, token: str) -> Device | None:
        digest = _digest(token)
        return next((each for each in self.all.values() if each.digest == digest), None)

    def saw(self, device: Device) -> None:
        if abs((now := self._clock()) - device.seen_at) > _SEEN_WITHIN:
            self.all.put(device.id, structs.replace(device, seen_at=now))

    def subscribe(self, device_id: str, subscription: Subscription | None) -> None:
        """A browser that was paired anew keeps its subscription, and must get each alert once."""
        for each in list(self.all.values()):
            if each.id == device_id:
                self.all.put(each.id, structs.replace(each, subscription=subscription))
            elif subscription and each.subscription == subscription:
                self.all.put(each.id, structs.replace(each, subscription=None))

    def find(self, wanted: str) -> Device:
        found = [
            each
            for each in self.all.values()
            if each.name == wanted or (wanted and each.id.startswith(wanted))
        ]
        if not found:
            raise CooeeError(
                f"no device {wanted[:80]!r}; `cooee web devices` lists them", NOT_FOUND
            )
        if len(found) > 1:
            raise CooeeError(
                f"{wanted!r} could be {', '.join(each.id for each in found)}; give an id"
            )
        return found[0]
