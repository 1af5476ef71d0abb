"""Claude's steps. Hooks tell of its calls at once. Its transcript follows a moment later, and adds
what it said between them, the calls that were refused, and any that no hook has told of."""

from typing import Any

from msgspec import Struct, field

from cooee.agents.claude import requests
from cooee.agents.claude.hooks import TOOL_PREFIX, Hook
from cooee.agents.follower import Follower, Position, Record
from cooee.core import limits
from cooee.core.records import StepState
from cooee.core.session.ledger import Ledger

SILENT = "Claude Code's transcript is silent, so these steps are from its hooks, and lack its text"
UNTOLD = (
    "Claude Code has stopped telling cooee's mod of its calls, so they are read from its "
    "transcript; its next start uses hooks"
)
_READ, _LAST_READ = "transcript", "transcript:last"  # timers
_LAG = 0.4  # by which a record follows its hook
_LONGEST_LAG = 3.0
_READ_ON = 0.02
_DELEGATING = "Agent", "Task"
_OUTPUTS = "stdout", "stderr", "content", "result", "message"
_REMEMBERED = 100


class Memory(Struct):
    position: Position = field(default_factory=Position)
    subagents: dict[str, str] = {}  # those in the background, each with its step
    compaction: str | None = None  # its step
    # Text that may turn out to be the answer: its message, key, text and time.
    held: tuple[str, str, str, float | None] | None = None
    awaited: str = ""  # the latest call, until the transcript has it, and so the text before it
    lag: float = 0  # how long that has been waited for
    mod_failed: bool = False  # calls ran that nothing told of
    # Since the last comparison of the two sources:
    hooked: bool = False  # a hook has told of a call
    written: bool = False  # the transcript has had a message of the model's
    ran: bool = False  # the transcript has had a call that ran


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: Any = None
    is_error: bool = False


class _Message(Struct):
    id: str = ""
    content: list[_Block] | str = ""
    stop_reason: str | None = None


class _Said(Struct, rename="camel"):
    message: _Message
    uuid: str = ""
    is_sidechain: bool = False
    is_api_error_message: bool = False
    tool_use_result: Any = None


class _System(Struct):
    subtype: str = ""
    uuid: str = ""


class Steps:
    def __init__(self, ledger: Ledger, memory: Memory) -> None:
        self._ledger, self._steps, self._memory = ledger, ledger.steps, memory
        self._follower = Follower(memory.position)

    # Hooks

    def on_hook(self, hook: Hook) -> None:
        ledger, memory, at = self._ledger, self._memory, hook.at
        if hook.transcript_path and not hook.agent_id:
            self._follower.follow(hook.transcript_path, ledger.now)
        match hook.hook_event_name:
            case "PreToolUse":
                memory.hooked = True
                if not (hook.agent_id or self._steps.get(hook.tool_use_id)):
                    memory.awaited, memory.lag = hook.tool_use_id, _LAG
                self._begin(hook, at)
            case "PostToolUse" | "PostToolUseFailure":
                self._on_ran(hook)
            case "SubagentStop":
                self._on_subagent_end(hook)
            case "PreCompact" if not hook.agent_id:
                memory.compaction = f"compaction {ledger.now}"
                self._steps.begin(memory.compaction, "Compacting the conversation", "notice")
            case "PostCompact" if memory.compaction and not hook.agent_id:
                self._steps.end(memory.compaction)
            case "Stop" | "StopFailure" | "Interrupt" if not hook.agent_id:
                ledger.cancel_timer(_LAST_READ)
                ledger.set_timer(_LAST_READ, _LONGEST_LAG)
            case "SessionStart" | "UserPromptSubmit":
                if memory.compaction:  # one that was called off has no hook at its end
                    self._steps.end(memory.compaction, "unknown")
                return
        self.read_soon()

    def read_soon(self) -> None:
        """Also when a dialog has closed, since only the transcript tells of a refusal."""
        if self._memory.position.path:
            self._ledger.set_timer(_READ, _LAG)

    def _begin(self, call: Hook, at: float | None, late: bool = False) -> None:
        given, nested = call.tool_input, bool(call.agent_id)
        if call.tool_name in _DELEGATING:
            text = str(given.get("description") or given.get("subagent_type") or "A subagent")
            self._steps.begin(call.tool_use_id, text, "subagent", at, nested, late)
        else:
            text = f"{call.tool_name.removeprefix(TOOL_PREFIX)} {requests.subject(call)}"
            self._steps.begin(call.tool_use_id, text, "tool", at, nested, late)

    def _on_ran(self, hook: Hook) -> None:
        if self._goes_on(hook.tool_use_id, hook.tool_response):
            return
        state: StepState = "done" if hook.hook_event_name == "PostToolUse" else "failed"
        self._steps.end(
            hook.tool_use_id,
            "stopped" if hook.is_interrupt else state,
            _output(hook.error or hook.tool_response),
            hook.at,
            None if hook.duration_ms is None else hook.duration_ms / 1000,
        )

    def _goes_on(self, key: str, response: object) -> bool:
        """A subagent in the background, which ends with SubagentStop."""
        match response:
            case {"isAsync": True, "agentId": str(agent)}:
                known = [*self._memory.subagents.items(), (agent, key)]
                self._memory.subagents = dict(known[-_REMEMBERED:])
                self._steps.detach(key)
                return True
        return False

    def _on_subagent_end(self, hook: Hook) -> None:
        subagents = self._memory.subagents
        if key := subagents.pop(hook.agent_id or "", None):
            self._steps.end(key, "done", hook.last_assistant_message)
        running = [] if subagents else self._steps.running()
        if sum(each.kind == "subagent" for each in running) <= (0 if key else 1):
            for step in running:
                if step.nested:  # a call that was refused has no hook at its end
                    self._steps.end(step.key, "unknown")

    # The transcript

    def read(self, timer: str) -> list[Record]:
        """What is new in it, if `timer` is for that."""
        if timer not in (_READ, _LAST_READ):
            return []
        records = self._follower.read()
        for record in records:
            self._on_record(record)
        if self._follower.has_more:
            self._ledger.set_timer(timer, _READ_ON)
        elif timer == _LAST_READ:
            self._compare_sources()
        elif self._memory.awaited and self._memory.lag < _LONGEST_LAG:
            self._memory.lag *= 2
            self._ledger.set_timer(_READ, self._memory.lag)
        return records

    def _compare_sources(self) -> None:
        memory, turn = self._memory, self._ledger.turn
        if turn and turn.ended_at and turn.outcome == "completed":
            if memory.hooked and not memory.written:
                self._steps.say(f"silent {turn.number}", SILENT, "notice", turn.ended_at)
            elif memory.ran and not memory.hooked:
                memory.mod_failed = True
                self._steps.say(f"untold {turn.number}", UNTOLD, "notice", turn.ended_at)
        if not self._ledger.in_turn:
            memory.hooked = memory.written = memory.ran = False

    def _on_record(self, record: Record) -> None:
        if record.type == "system":
            if (it := record.read(_System)) and it.subtype == "compact_boundary":
                self._on_compacted(it.uuid, record.at)
        elif record.type in ("assistant", "user") and (said := record.read(_Said)):
            self._memory.written |= record.type == "assistant"
            if not (said.is_sidechain or said.is_api_error_message):
                for block in said.message.content:
                    if isinstance(block, _Block):
                        self._on_block(said, block, record)

    def _on_compacted(self, key: str, at: float | None) -> None:
        """A plugin from an earlier version has no hook for it."""
        if self._memory.compaction:
            self._steps.end(self._memory.compaction, at=at)
        else:
            self._steps.say(key, "Compacted the conversation", "notice", at, late=True)

    def _on_block(self, said: _Said, block: _Block, record: Record) -> None:
        memory, message, at = self._memory, said.message, record.at
        if block.type == "text" and record.type == "assistant":
            if message.stop_reason == "tool_use":
                self._steps.say(said.uuid, block.text, at=at, late=True)
            else:
                memory.held = message.id, said.uuid, block.text[: 2 * limits.STEP_TEXT], at
        elif block.type == "tool_use":
            if memory.held and memory.held[0] == message.id:
                self._steps.say(*memory.held[1:3], at=memory.held[3], late=True)
            memory.held, memory.awaited = None, "" if block.id == memory.awaited else memory.awaited
            call = Hook("PreToolUse", tool_name=block.name, tool_input=block.input)
            call.tool_use_id = block.id
            self._begin(call, at, late=True)
        elif block.type == "tool_result":
            memory.ran |= not block.is_error
            step = self._steps.get(block.tool_use_id)
            detaches = isinstance(said.tool_use_result, dict) and said.tool_use_result.get(
                "isAsync"
            )
            if step and not detaches:
                output = _output(said.tool_use_result)
                self._steps.end(step.key, "failed" if block.is_error else "done", output, at)


def _output(response: object) -> str:
    """What a call printed or answered. A file that it read or wrote is no news."""
    match response:
        case str():
            return response
        case {"backgroundTaskId": str()}:
            return "goes on in the background"
        case {"type": "text", "text": str(text)}:
            return text
        case {"filePath": _}:
            return ""
        case dict():
            return _output([response.get(name) for name in _OUTPUTS])
        case list():
            return "\n".join(filter(None, map(_output, response[:20])))
    return ""
