"""The token behind a notification's button. It is good for one option of one ask, and only while
the target that it was sent to is still one."""

import base64
import hashlib
import hmac

from cooee.core.errors import CooeeError


def _mac(secret: bytes, claim: str) -> str:
    digest = hmac.digest(secret, b"button " + claim.encode(errors="replace"), "sha256")
    return base64.urlsafe_b64encode(digest[:18]).decode()


def name_of(option: str) -> str:
    return hashlib.sha256(option.encode()).hexdigest()[:16]


def sign(secret: bytes, ask: str, option: str, target: str) -> str:
    claim = f"{ask}~{name_of(option)}~{target}"
    return f"{claim}~{_mac(secret, claim)}"


def read(secret: bytes, token: str) -> tuple[str, str, str]:
    """The ask, the `name_of` its option, and the target."""
    claim, _, mac = token.rpartition("~")
    if not hmac.compare_digest(mac.encode(errors="replace"), _mac(secret, claim).encode()):
        raise invalid()
    ask, option, target = claim.split("~")
    return ask, option, target


def invalid() -> CooeeError:
    return CooeeError("this button is not valid; open cooee's page to answer")
