"""The interface between the daemon and an agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from cooee.core import limits
from cooee.core.asks import next_step
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask, Job, Prompt, Turn
from cooee.core.session import endings
from cooee.core.session.ledger import Ledger
from cooee.core.settings import Settings
from cooee.core.signals import Post, Result, Signal

M = TypeVar("M")

# As long as a timer in JavaScript can run.
HOLD_SECONDS = 2_000_000


class Route(Struct):
    hold: float = 0  # how long a request waits for the daemon's reply
    default: str = "{}"
    brief: bool = False  # it holds the agent up, so with no daemon the default goes out at once
    only: str = ""  # a pattern. A request that lacks it gets the default at once


class EmptyPrompt(Struct):
    column: int | None  # of the cursor. None for a box that moves: any, while the cursor is shown
    pattern: str  # matches the cursor's row and the next, with dim text left out


class LaunchContext(Struct):
    """Where and how a session is about to run."""

    command: list[str]  # exact, where the session's record has only what is valid UTF-8
    folder: str  # the session's own
    env: dict[str, str]
    settings: Settings
    mailbox: str  # its URL
    token: str
    resumed: bool = False  # `command` is from `Adapter.resumed`
    shared: str = ""  # a folder for files that are the same for many sessions

    @property
    def instruction(self) -> str:
        """What to tell the model, beside the user's own instructions. It may be empty."""
        return next_step.INSTRUCTION if self.settings.next_step_instruct else ""


class Launch(Struct):
    argv: list[str]
    env: dict[str, str] = {}  # added to the session's
    files: dict[str, str] = {}  # written under the session's folder, if their path is relative
    routes: dict[str, Route] = {}  # in place of the adapter's own


class Conversation(Struct):
    """One that an agent has saved."""

    id: str  # as a session's `conversation` gives it
    cwd: str
    title: str  # its first prompt
    changed_at: float


class Archive(Protocol):
    """A module that reads an agent's saved conversations. `env` says where the agent keeps them."""

    def recent(self, cwd: str, env: Mapping[str, str]) -> list[Conversation]:
        """The latest few that were held in this folder."""

    def find(self, wanted: str, env: Mapping[str, str]) -> Conversation | None:
        """By its whole id, or the absolute path of its file."""

    def writer(self, conversation: str, env: Mapping[str, str]) -> int | None:
        """The pid of a live process that has it open, or 0 if there is one whose pid is unknown."""

    def turns(self, conversation: str, env: Mapping[str, str], since: float) -> list[Turn]:
        """As `saved_turns.turns` gives them. It may take a second, so call it in a thread."""

    def resume_command(self, conversation: str, moved_to: str | None = None) -> list[str]:
        """`moved_to` is the folder that it runs in, if that is not the conversation's own."""

    def resumed_by(self, command: list[str], cwd: str, env: Mapping[str, str]) -> str | None:
        """The conversation that `command` would go on writing, where its arguments tell."""


class Adapter(ABC, Generic[M]):
    """Turns an agent's signals into entries in the ledger, and prompts and answers into orders.

    All that it has to remember goes in `memory`, which is stored with each change.
    """

    ROUTES: ClassVar[dict[str, Route]] = {}
    EMPTY_PROMPT: ClassVar[EmptyPrompt | None] = None
    STOPS_JOBS: ClassVar[bool] = False  # else the daemon ends what writes to the job's output
    IMAGE_BYTES: ClassVar[int] = 3 * limits.MIB  # providers refuse one over 5 MB in base64
    ARCHIVE: Archive | None = None
    MEMORY: type[M]

    def __init__(self, ledger: Ledger, memory: M) -> None:
        self.ledger = ledger
        self.memory = memory

    @abstractmethod
    def launch(self, context: LaunchContext) -> Launch:
        """A first prompt is already in the ledger's queue."""

    @staticmethod
    def warm_up(post: Post) -> None:
        """Called in a thread before `on_signal` gets a large post, so that slow work on it can be
        in a cache by then. It must change nothing else."""

    @abstractmethod
    def on_signal(self, signal: Signal) -> None: ...

    @abstractmethod
    def on_result(self, purpose: str, result: Result) -> None: ...

    def on_timer(self, name: str) -> None:
        """`advance` follows, which is all that some timers are for."""

    @abstractmethod
    def advance(self) -> None:
        """Called after every change: deliver whatever can be delivered now."""

    @abstractmethod
    def interrupt(self) -> None: ...

    def resumed(self, command: list[str], conversation: str | None) -> list[str] | None:
        """`command` with its flags and no prompt, made to go on with `conversation` or else to
        begin one. None if it keeps no conversation, and so is never run again unasked."""
        return None

    def next_memory(self) -> M:
        """For the session's next process."""
        return self.MEMORY()

    def keeps_awake(self) -> bool:
        """The process holds something that a resume would not bring back, such as a schedule."""
        return False

    def sleep(self) -> None:
        """Begin to hibernate. The holder looks for a draft by `EMPTY_PROMPT`."""
        endings.sleep(self.ledger)

    def check_prompt(self, prompt: Prompt) -> None:
        """Raise if this agent could not take `prompt` as text."""

    def check_images(self) -> None:
        """Raise unless a prompt's `images` would reach the model as images."""
        raise CooeeError("this program takes no images; name the file in the text instead")

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        """Raise if `answer` could not be delivered."""

    def stop_job(self, job: Job) -> None:
        """Begin to end one of the agent's own jobs. Called only with `STOPS_JOBS`."""

    def background(self) -> None:
        """Move the running shell command to the background."""
        raise CooeeError("this program has no shell commands to move; use `cooee job start`")

    def notify(self, job: Job, notice: str) -> None:
        """Tell the agent, once, that one of cooee's jobs has ended."""
        self.ledger.enqueue_notice(job.id, notice)
