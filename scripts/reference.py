"""Writes the reference pages and the page's types. `make docs` runs it, and a test checks them."""

import argparse
import inspect
import re
import typing
from collections.abc import Iterator
from pathlib import Path

import msgspec

from cooee import Client
from cooee.agents import REAL
from cooee.agents.features import FEATURES
from cooee.cli.main import COMMANDS, build
from cooee.core import records
from cooee.daemon.api.methods import METHODS
from scripts import page_types

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- `make docs` writes all that follows. -->\n"


def _prose(documented):
    return " ".join(inspect.getdoc(documented).split())


def _type(annotation):
    if typing.get_origin(annotation) is typing.Annotated:
        return _type(annotation.__origin__)
    arguments = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return " or ".join(f'"{each}"' for each in arguments)
    if typing.get_origin(annotation) in (list, tuple, Iterator):
        return f"[{', '.join(map(_type, arguments))}]"
    if typing.get_origin(annotation) is dict:
        return f"{{{': '.join(map(_type, arguments))}}}"
    if arguments:
        return " or ".join(map(_type, arguments))
    names = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
    names[bytes] = "string, in base64"
    return "null" if annotation is None else names.get(annotation, annotation.__name__)


def _usage(parser):
    return " ".join(parser.format_usage().split()[1:]).replace(" [-h]", "")


def commands():
    for name in COMMANDS:
        parser = build(name)[0]
        yield f"\n## {name}\n\n{' '.join(filter(None, (parser.description, parser.epilog)))}\n"
        yield f"\n    {_usage(parser)}\n\n"
        for action in parser._actions:
            if action.dest != "help" and action.help != argparse.SUPPRESS:
                label = ", ".join(action.option_strings) or action.metavar or action.dest
                yield f"- `{label}`: {action.help}\n"
            for verb in action.choices.values() if isinstance(action.choices, dict) else ():
                yield f"  - `{_usage(verb)}`: {verb.description}\n"


def api():
    yield "\n## Methods\n"
    for name, method in sorted(METHODS.items()):
        if method.public:
            result = _type(method.run.__annotations__["return"])
            yield f"\n### {name}\n\n{_prose(method.run)} Returns `{result}`.\n\n"
            for field in msgspec.structs.fields(method.params):
                kind = _type(field.type).removesuffix(" or null")
                yield f"- `{field.name}`: {kind}{'' if field.required else ', optional'}\n"
            if method.changes:
                yield "- `request_id`: string, optional\n"
    yield "\n## Records\n"
    for record in (
        records.Session,
        records.Worktree,
        records.Overlap,
        records.Turn,
        records.Ask,
        records.Question,
        records.Job,
        records.Output,
        records.Conversation,
        records.Sent,
        records.Uploaded,
        records.Removed,
        records.Merged,
        records.Discarded,
        records.Leftover,
        records.Screen,
        records.Diff,
        records.Commit,
        records.ChangedFile,
        records.Patch,
        records.Note,
        records.Notes,
        records.Daemon,
        records.Pairing,
        records.Device,
        records.Target,
        records.Host,
    ):
        yield f"\n### {record.__name__}\n\n"
        yield from (f"- `{key}`: {_type(kind)}\n" for key, kind in record.__annotations__.items())
    yield "\n`Started` is a `Session` with `warnings`, a list of what is wrong in the settings.\n"
    yield "\n## Python client\n\n| `Client` method | Does |\n|---|---|\n"
    for name, function in vars(Client).items():
        if not name.startswith("_"):
            signature = inspect.signature(function)
            bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
            call = re.sub(r"self(, )?", "", str(inspect.Signature(bare)))
            yield f"| `{name}{call}` | {_prose(function)} |\n"


def support():
    def row(what, cells):
        return f"| {what} | {' | '.join(cells)} |\n"

    def cell(agent, feature):
        return "no" if feature in agent.lacks else "partly" if feature in agent.limits else "yes"

    agents = REAL.values()
    yield "\n" + row("", (f"[{it.title}]({it.name}.md)" for it in agents))
    yield "|---" * (len(agents) + 1) + "|\n"
    yield row("Tested version", (it.tested for it in agents))
    for feature, what in FEATURES.items():
        yield row(what, (cell(it, feature) for it in agents))
    yield row(
        "Started as usual, after `cooee setup`",
        (f"`{'shell' if it.in_shell else it.name}`" for it in agents),
    )
    yield "\n| Agent | What | Why |\n|---|---|---|\n"
    for it in agents:
        told = it.lacks | it.limits
        yield from (row(it.title, (FEATURES[key], told[key])) for key in FEATURES if key in told)


def pages():
    """Each page's path, and what it should hold."""
    for name, generate in (("commands", commands), ("api", api), ("support", support)):
        path = DOCS / f"{name}.md"
        written = path.read_text().partition(MARK)[0]
        yield path, re.sub(r"\n{3,}", "\n\n", written + MARK + "".join(generate()))
    yield DOCS.parent / "src/cooee/web/page/net/records.js", page_types.source()


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
