"""What the plugin posts."""

from typing import Any

from msgspec import Struct

from cooee.core.records import Outcome


class Usage(Struct):
    """Of one call to the model. Only the conversation's own has the `window`."""

    input: int = 0
    output: int = 0
    cost: float = 0
    window: float | None = None


class File(Struct):
    patch: str = ""
    status: str = ""


class Permission(Struct):
    action: str
    resources: list[str] = []
    save: list[str] = []  # what "always" would allow
    message: str = ""
    files: list[File] = []
    tool: str = ""  # of the call that waits for it
    input: dict[str, Any] = {}


class Option(Struct):
    value: str
    label: str
    description: str = ""


class Field(Struct):
    key: str
    type: str
    title: str = ""
    description: str = ""
    options: list[Option] = []
    custom: bool = False  # it takes text beside its options
    hidden: bool = False
    when: list[Any] = []


class Message(Struct):
    event: str
    id: str = ""
    text: str = ""
    kind: str = ""
    tool: str = ""
    folder: str = ""
    file: str = ""
    outcome: Outcome = "unknown"
    status: int | None = None  # of the provider's reply, or a command's exit
    headers: dict[str, str] = {}
    usage: Usage | None = None
    permission: Permission | None = None
    fields: list[Field] = []
    ours: bool = False
    decision: str = ""
    answer: dict[str, Any] | None = None
