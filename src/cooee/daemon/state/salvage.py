"""Getting past a damaged store. Each session's folder has a copy of its latest state."""

import contextlib
import glob
import logging
import os
import sqlite3
import time
from collections.abc import Container

import msgspec
from msgspec import Raw, Struct

from cooee.core.model import Ask, Job, Prompt, Session, Turn
from cooee.daemon.state.store import Store, is_damage
from cooee.system.paths import Paths, private

log = logging.getLogger(__name__)
_COPY = "state.json"


class Copy(Struct):
    session: Session
    memory: Raw
    turn: Turn | None
    asks: list[Ask]
    prompts: list[Prompt]
    jobs: list[Job]


def keep(folder: str, copy: Copy) -> None:
    """Written in place: replacing or emptying a file would make ext4 flush it, at every change."""
    with contextlib.suppress(OSError):
        fd = private(os.path.join(folder, _COPY), os.O_WRONLY | os.O_CREAT)
        try:
            os.ftruncate(fd, os.write(fd, msgspec.json.encode(copy)))
        finally:
            os.close(fd)


def set_aside(paths: Paths) -> list[str]:
    """The damaged stores that are still there."""
    return sorted(glob.glob(glob.escape(paths.store) + ".damaged-*[0-9]"))


def open_store(paths: Paths) -> Store:
    try:
        store = Store(paths.store)
    except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError) as error:
        if not is_damage(error):
            raise
        aside = f"{paths.store}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        for ending in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                os.rename(paths.store + ending, aside + ending)
        log.error("the store was damaged (%s), and is kept as %s", error, aside)
        store = Store(paths.store)
    if not store.session_ids():  # also when it was deleted, or a salvage was cut short
        _restore(paths, store)
    return store


def forget(folder: str) -> None:
    with contextlib.suppress(OSError):
        os.unlink(os.path.join(folder, _COPY))


def forgotten_folders(paths: Paths, known: Container[str]) -> list[str]:
    """Those whose deletion a daemon's death has cut short. One with a copy may yet be salvaged."""
    folders = glob.glob(os.path.join(glob.escape(paths.session("")), "*"))
    unknown = (each for each in folders if os.path.basename(each) not in known)
    return [each for each in unknown if not os.path.exists(os.path.join(each, _COPY))]


def _restore(paths: Paths, store: Store) -> None:
    with store.transaction():
        for path in glob.glob(os.path.join(glob.escape(paths.session("")), "*", _COPY)):
            try:
                with open(path, "rb") as file:
                    copy = msgspec.json.decode(file.read(), type=Copy)
                store.save_session(copy.session, copy.memory)
            except (OSError, msgspec.DecodeError, sqlite3.IntegrityError) as error:
                log.error("cannot restore a session from %s: %s", path, error)
                continue
            if copy.turn:
                store.save_turn(copy.session.id, copy.turn)
            for ask in copy.asks:
                store.save_ask(ask)
            for prompt in copy.prompts:
                store.save_prompt(copy.session.id, prompt)
            for job in copy.jobs:
                store.save_job(copy.session.id, job)
