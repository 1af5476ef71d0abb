"""What the extension posts."""

from typing import Any

from msgspec import Struct

from cooee.agents.copilot.usage import Measure


class Setup(Struct):
    """What the person can change in a running Copilot."""

    flags: dict[str, str] = {}  # that would start one in this way
    approval: str = ""  # "manual", "assisted" or "allow-all"
    paths: str = ""  # that it may reach unasked
    has_work: bool = False  # a schedule, or a subagent in the background
    sandboxed: bool = False  # by an organisation's policy


class Message(Struct):
    event: str
    conversation: str
    id: str = ""
    kind: str = ""
    text: str = ""
    ok: bool = False  # of a closed dialog: cooee's answer closed it
    nested: bool = False  # it is a subagent's
    status: int | None = None  # of the provider's reply, or a job's exit code
    seconds: float = 0
    may_answer: bool = False
    running: bool = False
    task: str = ""  # what Copilot calls a job
    output: str | None = None
    request: dict[str, Any] = {}  # of a dialog, as Copilot has it
    usage: Measure | None = None
    setup: Setup | None = None
