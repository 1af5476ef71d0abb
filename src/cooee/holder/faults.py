"""Errors that must not end a session: they are logged, and the holder goes on."""

import contextlib
import os
import time
from types import TracebackType

# Nothing trims the log while the daemon is away, and an error may come back with every read.
_MOST = 20
_logged: set[tuple[type, str]] = set()


def log(error: BaseException) -> None:
    """Once for each place that raises it. `traceback` would cost every holder its imports."""
    places, at = [], error.__traceback__
    while at:
        places.append(f"{os.path.basename(at.tb_frame.f_code.co_filename)}:{at.tb_lineno}")
        at = at.tb_next
    key = type(error), " > ".join(places[-8:])
    if key in _logged or len(_logged) >= _MOST:
        return
    _logged.add(key)
    line = (
        f"{time.strftime('%Y-%m-%d %H:%M:%S')} holder {os.getpid()} went on after"
        f" {repr(error)[:200]}. Traceback: {key[1]}\n"
    )
    with contextlib.suppress(OSError):
        os.write(2, line.encode(errors="replace"))


class _Contained:
    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _: TracebackType | None) -> bool:
        if not isinstance(error, Exception):
            return False
        log(error)
        return True


# `with contained:` logs an error in its block, and goes on after the block.
contained = _Contained()
