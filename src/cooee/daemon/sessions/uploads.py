"""Images for a session's prompts. They are in its folder, so they are private and go with it.

One arrives in pieces, since a request is read on the loop. Once it is converted, its file in
`uploads/` becomes a link to that in `images/`, so a repeat of the last piece finds its result.
"""

import asyncio
import contextlib
import os
import re
import secrets
import subprocess
import sys
from collections.abc import Collection, Sequence

from cooee.core import limits
from cooee.core.errors import NOT_FOUND, TOO_LARGE, CooeeError
from cooee.daemon.sessions import preconditions
from cooee.daemon.state.live import LiveSession
from cooee.system import processes
from cooee.system.paths import private

_UPLOAD = re.compile(r"[0-9a-f]{16}")
_IMAGE = re.compile(r"[0-9a-f]{16}\.(png|jpg)")
_KEPT_UPLOADS = 2 * limits.PROMPT_IMAGES
_converting = asyncio.Lock()  # one at a time, for the memory that each takes


async def add(live: LiveSession, upload: str | None, offset: int, data: bytes, more: bool) -> str:
    """The upload's id, or after its last piece the image's."""
    preconditions.not_being_removed(live)
    live.adapter.check_images()
    limits.check_image(offset + len(data))
    if upload is not None and not _UPLOAD.fullmatch(upload):
        raise _gone()
    name = upload or secrets.token_hex(8)
    path = f"{live.folder}/uploads/{name}"
    try:
        if upload is None:
            await asyncio.to_thread(_begin, path)
        if not os.path.islink(path):
            await asyncio.to_thread(_write, path, offset, data)
        return name if more else await _finish(live, path)
    except FileNotFoundError:
        raise _gone() from None
    except OSError as error:
        raise CooeeError(f"the image cannot be stored: {error.strerror}") from None


def paths(live: LiveSession, images: Sequence[str]) -> tuple[str, ...]:
    if len(images) > limits.PROMPT_IMAGES:
        raise CooeeError(limits.TOO_MANY_IMAGES, TOO_LARGE)
    found = tuple(f"{live.folder}/images/{each}" for each in dict.fromkeys(images))
    if not (all(map(_IMAGE.fullmatch, images)) and all(map(os.path.exists, found))):
        raise _gone()
    return found


def _gone() -> CooeeError:
    return CooeeError("this session has no such image; attach it again", NOT_FOUND)


def _begin(path: str) -> None:
    _make_room(os.path.dirname(path), _KEPT_UPLOADS)
    os.close(private(path, os.O_WRONLY | os.O_CREAT))


def _write(path: str, offset: int, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        if offset > (size := file.seek(0, os.SEEK_END)):
            raise CooeeError(f"a piece is missing; go on from the offset {size}")
        file.seek(offset)
        file.write(data)


def _make_room(folder: str, most: int, needed: Collection[str] = ()) -> None:
    """For one more. The oldest go: an agent keeps its own copy of an image that it has taken."""
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder, 0o700)  # not its parents, which would bring a removed session's back
    with contextlib.suppress(FileNotFoundError):  # another call is doing the same
        spare = [each for each in os.scandir(folder) if each.path not in needed]
        spare.sort(key=lambda each: -each.stat(follow_symlinks=False).st_mtime)
        for each in spare[most - 1 :]:
            os.unlink(each)


async def _finish(live: LiveSession, path: str) -> str:
    async with _converting:
        if os.path.islink(path):
            return os.path.basename(os.readlink(path))
        folder = f"{live.folder}/images"
        needed = {image for prompt in live.ledger.prompts for image in prompt.images}
        await asyncio.to_thread(_make_room, folder, limits.KEPT_IMAGES, needed)
        status, told = await _convert(path, folder, live.adapter.IMAGE_BYTES)
        await asyncio.to_thread(os.unlink, path)
        if status:
            raise CooeeError(told or "the image could not be read; save it again as a PNG or JPEG")
        os.symlink(f"../images/{told}", path)
        return told


async def _convert(path: str, folder: str, most: int) -> tuple[int, str]:
    argv = [sys.executable, "-P", "-m", "cooee.images", folder, str(most)]
    with (
        open(path, "rb") as file,
        subprocess.Popen(argv, stdin=file, stdout=subprocess.PIPE, text=True) as converter,
    ):
        try:
            if process := processes.identify(converter.pid):
                await processes.wait_for_exit(process)
        except BaseException:  # the caller has hung up
            converter.kill()
            raise
        told = converter.communicate()[0]
    return converter.returncode, told.strip()
