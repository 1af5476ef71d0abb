"""Reading a record that another version wrote, and writing one for the first release.

A field that is missing gets the empty value of its type: null if it may be null, else "", 0, false
or []. So give a new field a type whose empty value means "not known". A field that is not known is
dropped, and a value that is not known becomes the stand-in below.

The first release refuses a whole reply for one unknown value, so it is sent stand-ins instead.
"""

import types
import typing
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from cooee.core import records
from cooee.core.model import usual_effects


class Choices(Struct, frozen=True):
    stand_in: str | None  # it claims nothing, and grants nothing
    first_release: str  # the values that release knows. Never change these


CHOICES: dict[object, Choices] = {
    records.State: Choices("unknown", "working waiting done idle failed stopped unknown"),
    # No client offers to answer a `screen`: it sends the person to the terminal.
    records.AskKind: Choices("screen", "permission question screen next_step"),
    records.AskState: Choices("unconfirmed", "open delivering answered unconfirmed withdrawn"),
    records.DetailFormat: Choices("text", "text command diff markdown"),
    records.Origin: Choices("agent", "person agent job"),
    records.JobOrigin: Choices("background", "background user_backgrounded auto_backgrounded"),
    records.JobOwner: Choices("cooee", "agent cooee"),
    records.JobState: Choices("lost", "running exited killed lost"),
    records.Outcome: Choices("unknown", "running completed joined interrupted failed unknown"),
    records.SendStatus: Choices("queued", "submitted queued"),
    # The first release has no field of these types, and so takes any value.
    records.StepKind: Choices("notice", "text tool subagent notice"),
    records.StepState: Choices("unknown", "running done failed stopped unknown"),
    records.Group: Choices("working", "needs_input working done"),
    records.FailureKind: Choices("other", "usage_limit rate_limit outage login context other"),
    records.Effect: Choices(None, "allow_once allow_lasting deny"),
    records.TreeStatus: Choices(None, "empty uncommitted ready in_progress conflicts merged"),
    records.CheckState: Choices(None, "running passed failed"),
    records.Unseen: Choices(None, "done failed"),
}
# Fields that have to agree with others, so an empty value will not do.
_DERIVED: dict[tuple[object, str], Callable[[dict[str, Any]], object]] = {
    (records.Ask, "questions"): lambda ask: [ask],  # it has its first question's fields
    (records.Ask, "effects"): lambda ask: (
        usual_effects(len(_list(ask.get("options"))))
        if ask.get("kind") == "permission"
        else [None] * len(_list(ask.get("options")))
    ),
    (records.Question, "hints"): lambda it: [""] * len(_list(it.get("options"))),
    (records.Session, "reachable"): lambda _: True,
    (records.Session, "usage"): lambda _: {},
    (records.Started, "usage"): lambda _: {},
}
_MISSING = object()


def read(kind: Any, value: object) -> Any:
    """`value` is decoded JSON. Raises `msgspec.ValidationError` for a value of the wrong type."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return msgspec.convert(_fit(kind, value, for_first_release=False), kind)


def for_first_release(kind: Any, record: object) -> Any:
    """As JSON values. It ignores the fields that it does not know."""
    return _fit(kind, msgspec.to_builtins(record), for_first_release=True)


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


@cache
def _fields(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _fit(kind: Any, value: Any, for_first_release: bool) -> Any:
    """What has the wrong type is left as it is, for the caller's check to name."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return _fit(arguments[0], value, for_first_release)
    if origin in (typing.Union, types.UnionType):  # each of ours is one type or None
        is_null = value is None or value is _MISSING
        return None if is_null else _fit(arguments[0], value, for_first_release)
    if origin is Literal:
        known = CHOICES[kind].first_release.split() if for_first_release else arguments
        is_unknown = value is _MISSING or (isinstance(value, str) and value not in known)
        return CHOICES[kind].stand_in if is_unknown else value
    if value is _MISSING:
        return [each() for each in arguments] if origin is tuple else (origin or kind)()
    if origin is list and isinstance(value, list):
        return [_fit(arguments[0], each, for_first_release) for each in value]
    if not (isinstance(value, dict) and hasattr(kind, "__annotations__")):
        return value
    fitted = dict(value)
    for name, field in _fields(kind).items():
        if name not in value and (derive := _DERIVED.get((kind, name))):
            fitted[name] = derive(value)
        if name in value or typing.is_typeddict(kind):  # a Struct has defaults of its own
            fitted[name] = _fit(field, fitted.get(name, _MISSING), for_first_release)
    return fitted
