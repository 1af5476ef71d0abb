"""The one exception that reaches users, and its JSON-RPC codes."""

REFUSED = 1
NOT_FOUND = 2
TIMED_OUT = 3
SETTLED = 4
TOO_LARGE = 5
UNAVAILABLE = 6
LOCKED = 7

NOT_JSON = -32700
BAD_REQUEST = -32600
NO_SUCH_METHOD = -32601
BAD_PARAMS = -32602
INTERNAL = -32603


class CooeeError(Exception):
    """A failure whose message is one line that says what to do next."""

    def __init__(self, message: str, code: int = REFUSED) -> None:
        super().__init__(message)
        self.code = code


def silent_holder(pid: int | None, stopped: bool) -> CooeeError:
    if stopped:
        return CooeeError(
            f"the session's holder is stopped; `kill -CONT {pid}` continues it", UNAVAILABLE
        )
    return CooeeError(f"the session's holder (pid {pid}) does not answer; try again", UNAVAILABLE)
