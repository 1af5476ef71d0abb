"""All that the adapter for Claude Code remembers of a session."""

from msgspec import Struct, field

from cooee.agents.claude import (
    failures,
    mcp,
    shells,
    steps,
    usage,
)
from cooee.agents.claude.dialogs import Stack
from cooee.agents.claude.process_state import ProcessState
from cooee.core.model import Turn
from cooee.core.records import Origin, State


class Memory(Struct):
    folder: str = ""
    registry: str = ""
    foreground: shells.Calls = field(default_factory=shells.Calls)
    tools: mcp.Memory = field(default_factory=mcp.Memory)
    stack: Stack = field(default_factory=Stack)
    process: ProcessState = field(default_factory=ProcessState)
    failure: failures.Memory = field(default_factory=failures.Memory)
    story: steps.Memory = field(default_factory=steps.Memory, name="steps")
    used: usage.Memory = field(default_factory=usage.Memory)
    heard: bool = False  # any hook at all
    mode: str | None = None  # the permission mode
    mode_in_doubt: bool = False  # no hook tells of Shift+Tab
    silent: bool = False
    started: bool = False
    reported: State | None = None  # by OSC 7501
    rest: State = "unknown"  # the state to show once nothing is running
    subagents: bool = False
    only_shells: bool = False  # Claude reports `working` while a background shell runs
    worked: bool = False  # since the prompt was typed
    heard_since: bool = False  # any hook since then
    calls: dict[str, str] = {}  # running tool calls by id
    answered_at: float = 0  # when a dialog was last answered, on either side
    menu: str | None = None
    interrupting: bool = False
    own_interrupt: bool = False  # the last one was ours, and nobody has typed since
    restores: bool = False  # nobody has typed since the box was empty: any text is Claude's doing
    # Claude announces a prompt when it queues it. A tool's result takes it into the running turn;
    # failing that it runs afterwards, which only a new `prompt_id` shows.
    prompt_id: str | None = None
    joined: Turn | None = None
    presumed: bool = False  # that it has its own turn by now, which no hook has shown yet
    queued_notice: str | None = None
    late: tuple[str, Origin] | None = None  # a prompt that we gave up on may still be taken
