"""The stated limits. Past one, a request is refused at once."""

from cooee.core.errors import TOO_LARGE, CooeeError

KIB = 1024
MIB = 1024 * KIB

NAME = 200
REF = KIB
GROUP = 8  # sessions
COMPARED_ANSWER = 16 * KIB
QUESTION = 4 * KIB
OPTIONS = 16
OPTION = 512
PROMPT = MIB
TYPED_ANSWER = 4 * KIB
QUEUED_PROMPTS = 100
LISTED_PROMPT = KIB  # a longer one is listed shortened; `queue/get` has all of it
IMAGE = 32 * MIB
IMAGE_MEGAPIXELS = 64
PROMPT_IMAGES = 8
TOO_MANY_IMAGES = f"over the limit: a prompt takes at most {PROMPT_IMAGES} images; split it"
KEPT_IMAGES = 100  # in each session, besides those of its queued prompts
API_MESSAGE = 4 * MIB
API_VALUES = 250_000  # in one message; more than the words of the longest command line
BATCH = 1000
HOST_VALUES = 2_000_000  # in one reply
HOST_EVENTS = 20_000  # in one update; a store keeps half as many
SCRIPT_ASKS = 500  # open at once, in each session and outside any
MARKERS, MARKER_SECONDS = 1000, 10.0  # that replace one which nobody has answered
LIVE_SESSIONS = 500
QUEUED_STARTS = 500
CHAINED_ANSWER = 32 * KIB  # of each session that a start follows
AFTER = 32  # such sessions
ENDED_SESSIONS = 1000  # past this, the oldest are forgotten
RUNNING_JOBS = 32
RULES = 2000
SEARCH, SEARCH_WORDS, HITS = KIB, 16, 1000
FOUND_ROWS = 100  # that a filter finds by their turns
DEVICES = 32
HOSTS = 32
JOB_COMMAND = 100 * KIB
# A longer command, diff or plan is listed shortened; `ask/get` has all of it.
LISTED_DETAIL = 16 * KIB
KEPT_STEPS = 1000  # of each session
STEP_TEXT, STEP_LINE, STEP_RESULT = 2000, 300, 600  # interim text; a call; what it gave
DIFF_FILES, DIFF_COMMITS = 2000, 100  # that a review lists; `cooee diff` into a pipe has all
FOLDED_LINES = 1000  # a file with more changed lines starts folded
DIFFED_FILE = 8 * MIB  # a larger one's lines are not shown
PATCH_PAGE, PATCH_PAGE_LINES, PATCH_LINE = 128 * KIB, 400, 2000
NOTES, NOTE, QUOTED_LINES = 100, 4 * KIB, 20
SHOWN_TURN = 256 * KIB  # of a prompt or an answer in the agent view; `cooee log` has all of it


def too_large(what: str, limit: int) -> CooeeError:
    return CooeeError(f"{what} is over the limit of {describe(limit)}; shorten it", TOO_LARGE)


def check_text(what: str, text: str, limit: int) -> None:
    if len(text.encode()) > limit:
        raise too_large(what, limit)


def check_image(size: int) -> None:
    if size > IMAGE:
        told = f"the image is over the limit of {describe(IMAGE)}; scale it down"
        raise CooeeError(told, TOO_LARGE)


def has_more_values(message: bytes, limit: int) -> bool:
    """Whether JSON holds more than about `limit` values, told without parsing it. Its beginning is
    tried first, so that the worst is refused the soonest."""
    if len(message) <= limit:
        return False
    for part in (message[: 2 * limit + 2], message):
        if sum(map(part.count, b",[{")) <= limit:
            continue
        if b"\\" in part:
            part = part.replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = part.split(b'"', 4 * limit)  # a value in an object has a key too
        outside_strings = b"".join(pieces[::2])
        if len(pieces) > 4 * limit or sum(map(outside_strings.count, b",[{")) > limit:
            return True
    return False


def describe(size: int) -> str:
    for unit, name in ((MIB, "MiB"), (KIB, "KiB")):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size} bytes"
