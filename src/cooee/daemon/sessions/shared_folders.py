"""Removing the folders under `shared/` that earlier versions wrote, once no session uses them."""

import contextlib
import functools
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from cooee import agents
from cooee.daemon.state.live import LiveSession
from cooee.system.paths import Paths


@functools.cache
def _current() -> set[str | None]:
    return {each.shared_folder() for each in agents.REAL.values()}


def remove_unused(paths: Paths, sessions: Iterable[LiveSession]) -> None:
    """A session with no process needs none, since its next one gets the current folder. Nothing
    goes while it is unknown what some session was started with."""
    with contextlib.suppress(OSError):
        ours = tuple(f"{name}-" for name in agents.REAL)  # COOEE_HOME may be any folder
        found = os.listdir(paths.shared)
        unused = [name for name in found if name.startswith(ours) and name not in _current()]
        for live in sessions if unused else ():
            agent = agents.AGENTS.get(live.session.agent)
            if not live.session.ended and (agent is None or agent.shares_files):
                launched = Path(live.folder, "launch.json").read_bytes()
                unused = [name for name in unused if os.fsencode(f"/{name}/") not in launched]
                if not unused:
                    break
        for name in unused:
            shutil.rmtree(os.path.join(paths.shared, name), ignore_errors=True)
