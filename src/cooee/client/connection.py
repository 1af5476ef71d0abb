"""Reaching the daemon, starting it if need be, and calling it through a restart."""

from __future__ import annotations

import json
import os
import socket
import sys
import time

from cooee import __version__
from cooee.core import limits, sandbox
from cooee.core.errors import TIMED_OUT, UNAVAILABLE, CooeeError
from cooee.system import install, login_session
from cooee.system.paths import Paths, daemon_info

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_START_WAIT = 30.0
_RESTORE_WAIT = 2.0
_ATTEMPTS = 5  # in quick succession, at a daemon that dies each time
_SILENCE = 2.0  # after which a daemon that has not replied is looked at
_PATIENCE = 10.0  # for a reply that needs no work, from a daemon that is only busy
_STARTS = "session/start", "session/adopt", "group/start", "view/start", "process/start"
# These may start a process, or are how `doctor` and the login service look at the daemon.
_WAKES = "session/resume", "session/attach", "session/send", "queue/send", "prompt/send"
_WANT_THE_LOGIN = *_STARTS, *_WAKES, "daemon/status"


def dial(path: str) -> socket.socket | None:
    connection = None
    try:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_SILENCE)  # the backlog of a suspended listener fills up
        connection.connect(path)
        connection.settimeout(None)
    except OSError as error:
        if connection:
            connection.close()
        sandbox.blame(error, os.environ)
        if not connection:
            raise
        return None
    return connection


def reach(
    paths: Paths, path: str, revive: bool = True, until: float | None = None
) -> socket.socket:
    """A connection to one of the daemon's sockets. Unless `revive`, a daemon that was stopped on
    purpose is not started but waited for, at most `until` that monotonic time."""
    paths.check_sockets()
    deadline, pause, starts = time.monotonic() + _START_WAIT, 0.01, 0
    while not (connection := dial(path)):
        if not revive and os.path.exists(paths.stopped):
            if until is not None and time.monotonic() > until:
                raise CooeeError("timed out while the daemon was stopped", TIMED_OUT)
            deadline = time.monotonic() + _START_WAIT
        elif time.monotonic() > deadline:
            raise CooeeError(f"the daemon does not answer; see {paths.log}", UNAVAILABLE)
        elif _start(paths):
            if connection := dial(path):
                break
            if (starts := starts + 1) == _ATTEMPTS:
                raise CooeeError(f"the daemon fails to start; see {paths.log}", UNAVAILABLE)
        time.sleep(pause := min(pause * 1.3, 1))
    return connection


def _start(paths: Paths) -> bool:
    """False if another process is starting or stopping the daemon."""
    from cooee.core.environment import without_identity
    from cooee.system.launch import ring, start_daemon

    paths.prepare()
    try:
        ready = start_daemon(paths, without_identity(os.environ))
    except OSError as error:
        sandbox.blame(error, os.environ)
        raise CooeeError(f"cannot start the daemon: {error}", UNAVAILABLE) from None
    if ready is None:
        ring(paths)
        return False
    with open(ready, "rb") as pipe:
        if reason := pipe.read().decode(errors="replace"):
            raise CooeeError(reason, UNAVAILABLE)
    return True


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


def _is_unfit(info: dict[str, Any], method: str, params: dict[str, Any]) -> bool:
    """It is older than this client, its install has changed under it, or it was started with a
    niceness, a limit or a login that it would have to pass on to what this call starts."""
    if "version" not in info:
        return False
    ours, theirs = _numbers(__version__), _numbers(info["version"])
    if theirs < ours or install.has_changed(info.get("install", {})):
        return True
    if theirs > ours:
        return False
    if method in _WANT_THE_LOGIN and _has_better_login(info):
        return True
    if "inherited" not in params:
        return False
    from cooee.system.inherited import beyond

    return bool(beyond(params["inherited"], info.get("inherited", {})))


def _has_better_login(info: dict[str, Any]) -> bool:
    """Not inside a session, which has the login of an earlier daemon, and may be in a sandbox."""
    return "COOEE_SESSION" not in os.environ and login_session.is_better(
        login_session.own(), info.get("login")
    )


def _suspended(paths: Paths) -> int | None:
    from cooee.system.process_state import is_suspended

    return pid if (pid := daemon_info(paths).get("pid")) and is_suspended(pid) else None


def _check_silence(paths: Paths, began: float, limit: float | None, code: int) -> None:
    """A call may rightly take minutes, so only a `limit` or a suspended daemon ends it."""
    if pid := _suspended(paths):
        told = f"the daemon is suspended; `kill -CONT {pid}` lets it go on, with this call too"
        raise CooeeError(told, code)
    if limit is not None and time.monotonic() - began > limit:
        raise CooeeError(f"the daemon does not answer; see {paths.log}", code)


def _patience(method: str, params: dict[str, Any]) -> tuple[float | None, float | None, int]:
    """The wait before the first look at a silent daemon, the wait in all, and the error's code."""
    if not method.endswith("/wait"):
        is_quick = method in ("daemon/status", "session/counts")
        return _SILENCE, _PATIENCE if is_quick else None, UNAVAILABLE
    if isinstance(timeout := params.get("timeout"), int | float) and 0 <= timeout <= 10**9:
        return timeout + 0.5, timeout + _PATIENCE, TIMED_OUT
    return None, None, UNAVAILABLE  # silence is usual here, and to look would be to poll


def _exchange(paths: Paths, connection: socket.socket, method: str, params: dict[str, Any]) -> Any:
    request = json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, ensure_ascii=False
    )
    line = request.encode(errors="backslashreplace") + b"\n"
    if len(line) > limits.API_MESSAGE:
        raise limits.too_large("the request", limits.API_MESSAGE)
    began, chunks, (silence, limit, code) = time.monotonic(), [b""], _patience(method, params)
    while not chunks[-1].endswith(b"\n"):
        connection.settimeout(silence)
        try:
            if line:
                line = line[connection.send(line) :]
                continue
            chunks.append(connection.recv(1 << 18))
        except TimeoutError:
            _check_silence(paths, began, limit, code)
            silence = _SILENCE
            continue
        if not chunks[-1]:
            raise ConnectionResetError
    connection.settimeout(None)
    reply = json.loads(b"".join(chunks))
    if "error" in reply:
        raise CooeeError(reply["error"]["message"], reply["error"]["code"])
    return reply["result"]


def _dial_if_running(paths: Paths) -> socket.socket | None:
    paths.check_sockets()
    if not os.path.exists(paths.api_socket) and os.path.exists(paths.info):
        from cooee.system.launch import ring

        deadline = time.monotonic() + _RESTORE_WAIT * ring(paths)
        while time.monotonic() < deadline:
            if connection := dial(paths.api_socket):
                return connection
            time.sleep(0.01)
    return dial(paths.api_socket)


def call_if_running(paths: Paths, method: str) -> Any:
    """None if no daemon runs."""
    if not (connection := _dial_if_running(paths)):
        return None
    with connection:
        try:
            return _exchange(paths, connection, method, {})
        except ConnectionError:
            return None


def stop_daemon(paths: Paths) -> bool:
    """Returns once it is gone. False if none ran."""
    if not (connection := _dial_if_running(paths)):
        return False
    if pid := _suspended(paths):
        from signal import SIGCONT

        os.kill(pid, SIGCONT)
    with connection:
        try:
            _exchange(paths, connection, "daemon/stop", {})
            connection.recv(1)
        except ConnectionError:
            pass
    from cooee.system.launch import wait_for_daemon_exit

    wait_for_daemon_exit(paths)
    return True


def call(paths: Paths, method: str, params: dict[str, Any], unasked: bool = False) -> Any:
    """If the connection drops, the call is made again, and its request id makes it count once.
    One that is `unasked` for by a person fails rather than undo `cooee daemon stop`."""
    params = {"request_id": os.urandom(16).hex(), **params}
    timeout = params.get("timeout")
    deadline = time.monotonic() + timeout if isinstance(timeout, int | float) else None
    if method in _STARTS and not params.get("host"):
        from cooee.system.inherited import own

        params = {"inherited": own(), **params}
    # Whoever stops it must start the next. An unasked call may not, and a removed install cannot.
    if (
        not unasked
        and os.path.exists(sys.executable)
        and _is_unfit(daemon_info(paths), method, params)
    ):
        stop_daemon(paths)
    failures, revive = 0, not unasked
    while failures < _ATTEMPTS:
        with reach(paths, paths.api_socket, revive, 0 if unasked else deadline) as connection:
            began = time.monotonic()
            try:
                return _exchange(paths, connection, method, params)
            except ConnectionError:
                failures = 1 if time.monotonic() - began > 1 else failures + 1
        # A call that only waits must not undo `cooee daemon stop`.
        revive = not unasked and not method.endswith("/wait")
        if deadline is not None:
            params["timeout"] = max(0, deadline - time.monotonic())
    raise CooeeError(f"the daemon keeps failing; see {paths.log}", UNAVAILABLE)
