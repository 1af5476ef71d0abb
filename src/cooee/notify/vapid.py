"""The key by which push services know this daemon. It is derived from the store's secret."""

import base64
import hmac

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


def private_key(secret: bytes) -> ec.EllipticCurvePrivateKey:
    number = int.from_bytes(hmac.digest(secret, b"vapid", "sha256")) >> 1  # below the curve's order
    return ec.derive_private_key(number or 1, ec.SECP256R1())


def public_key(secret: bytes) -> str:
    point = (
        private_key(secret).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    )
    return base64.urlsafe_b64encode(point).decode().rstrip("=")
