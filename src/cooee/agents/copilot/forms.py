"""Copilot's questions, which are forms in JSON Schema, and what an answer fills in."""

import math
from typing import Any

import msgspec
from msgspec import Struct, field

from cooee.agents.copilot.permissions import SOURCE
from cooee.core.errors import CooeeError
from cooee.core.model import Ask, Question


class _Choice(Struct):
    const: str
    title: str = ""


class _Choices(Struct, rename="camel"):
    enum: list[str] = []
    enum_names: list[str] = []
    one_of: list[_Choice] = []
    any_of: list[_Choice] = []


class _Property(_Choices):
    type: str = "string"
    title: str = ""
    description: str = ""
    items: _Choices | None = None


class _Schema(Struct):
    properties: dict[str, _Property] = {}


class _Request(Struct, rename="camel"):
    message: str
    elicitation_source: str = ""  # an MCP server
    requested_schema: _Schema = field(default_factory=_Schema)


class Field(Struct):
    name: str
    type: str
    values: dict[str, str | bool]  # by option

    def value(self, picks: list[str]) -> object:
        if self.type == "array":
            return [self.values.get(each, each) for each in picks]
        if self.type not in ("number", "integer"):
            return self.values.get(picks[0], picks[0])
        try:
            if math.isfinite(number := (int if self.type == "integer" else float)(picks[0])):
                return number
        except (ValueError, OverflowError):
            pass
        whole = "whole " * (self.type == "integer")
        raise CooeeError(f"{self.name[:80]!r} takes a {whole}number")


def read(given: dict[str, Any]) -> tuple[Ask, list[Field]] | None:
    """None for one with nothing to fill in, such as a link to open."""
    request = msgspec.convert(given, _Request)
    if not (properties := request.requested_schema.properties):
        return None
    source = request.elicitation_source
    message = f"{source} asks: {request.message}" if source else request.message
    ask, fields = Ask(kind="question", source=SOURCE, questions=[]), []
    for name, it in properties.items():
        fields.append(Field(name, it.type, values := _values(it)))
        label = ": ".join(filter(None, (it.title, it.description)))
        text, ask.detail = (label or name, message) if len(properties) > 1 else (message, label)
        # Copilot's own dialog takes other words only for the model's questions.
        is_closed = bool(values) and (it.type == "boolean" or bool(source))
        ask.questions.append(
            Question(text, list(values), multiple=it.type == "array", only_options=is_closed)
        )
    return ask, fields


def _values(it: _Property) -> dict[str, str | bool]:
    if it.type == "boolean":
        return {"Yes": True, "No": False}
    choices = it.items or it
    names = choices.enum_names if len(choices.enum_names) == len(choices.enum) else choices.enum
    pairs = [*zip(names, choices.enum, strict=True)]
    pairs += [(each.title or each.const, each.const) for each in choices.one_of + choices.any_of]
    if len(dict(pairs)) < len(pairs):  # two have the same title
        pairs = [(f"{title} ({value})", value) for title, value in pairs]
    return dict(pairs)


def content(fields: list[Field], picks: list[list[str]]) -> dict[str, object]:
    return {each.name: each.value(given) for each, given in zip(fields, picks, strict=True)}


def in_words(fields: list[Field], filled: dict[str, Any]) -> str:
    """An answer that was given at the terminal."""

    def words(it: Field) -> str:
        given, labels = filled[it.name], {str(value): label for label, value in it.values.items()}
        values = map(str, given if isinstance(given, list) else [given])
        return ", ".join(labels.get(each, each) for each in values)

    return "; ".join(words(each) for each in fields if each.name in filled)
