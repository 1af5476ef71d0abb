"""Opening the agent view on this terminal."""

import os
from typing import Any

from cooee.client import connection
from cooee.core.terminal import modes
from cooee.system.paths import Paths
from cooee.view import key_filter, look
from cooee.view.app import PIXEL_MOUSE_OFF, AgentView
from cooee.view.options import Options


def open_view(home: str | None = None, **options: Any) -> int:
    paths = Paths(home)
    connection.call(paths, "daemon/status", {})  # if it cannot start, that is told in one line
    key_filter.install()
    view = AgentView(Options(paths, look.probe(paths), **options))
    os.write(1, modes.PUSH_TITLE)
    try:
        view.run()
    finally:
        os.write(1, PIXEL_MOUSE_OFF + modes.POP_TITLE)
    return view.return_code or 0
