"""Uploading image files for a prompt."""

from __future__ import annotations

import base64

from cooee.core import limits
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_PIECE = 256 * limits.KIB


def upload(call: Callable[..., Any], session: str, files: Sequence[str]) -> list[str]:
    """Their ids. All are read first, so that a wrong name is refused at once."""
    if len(files) > limits.PROMPT_IMAGES:
        raise CooeeError(limits.TOO_MANY_IMAGES, TOO_LARGE)
    contents = [(file, _read(file)) for file in files]
    return [_send(call, session, file, data) for file, data in contents]


def _about(file: str, error: CooeeError) -> CooeeError:
    return CooeeError(f"{one_line(file)}: {error}", error.code)


def _read(file: str) -> bytes:
    try:
        with open(file, "rb") as opened:
            data = opened.read(limits.IMAGE + 1)
        limits.check_image(len(data))
    except OSError as error:
        raise CooeeError(f"cannot read {one_line(file)}: {error.strerror}") from None
    except CooeeError as error:
        raise _about(file, error) from None
    return data


def _send(call: Callable[..., Any], session: str, file: str, data: bytes) -> str:
    image = None
    try:
        for offset in range(0, len(data) or 1, _PIECE):
            piece = base64.b64encode(data[offset : offset + _PIECE]).decode()
            more = offset + _PIECE < len(data)
            image = call(
                "session/upload", session=session, image=image, offset=offset, data=piece, more=more
            )["image"]
    except CooeeError as error:
        raise _about(file, error) from None
    return str(image)
