"""The stated limits. Past one, a request is refused at once."""

from cooee.core.errors import TOO_LARGE, CooeeError

KIB = 1024
MIB = 1024 * KIB

NAME = 200
QUESTION = 4 * KIB
OPTIONS = 16
OPTION = 512
PROMPT = MIB
TYPED_ANSWER = 4 * KIB
QUEUED_PROMPTS = 100
API_MESSAGE = 4 * MIB
LIVE_SESSIONS = 500
ENDED_SESSIONS = 1000  # past this, the oldest are forgotten
RUNNING_JOBS = 32
DEVICES = 32
HOSTS = 32
JOB_COMMAND = 100 * KIB
# A longer command, diff or plan is listed shortened; `ask/get` has all of it.
LISTED_DETAIL = 16 * KIB


def too_large(what: str, limit: int) -> CooeeError:
    return CooeeError(f"{what} is over the limit of {describe(limit)}; shorten it", TOO_LARGE)


def check_text(what: str, text: str, limit: int) -> None:
    if len(text.encode()) > limit:
        raise too_large(what, limit)


def describe(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} bytes"
