"""`cooee setup`: the only command that changes anything of another program's."""

from __future__ import annotations

from cooee import agents
from cooee.cli.output import indent
from cooee.cli.parsing import Parser
from cooee.cli.shell import check, files
from cooee.system import service
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def setup(parser: Parser) -> Action:
    parts = {
        **{name: (it.run_set_up, it.set_up) for name, it in agents.REAL.items() if it.set_up},
        "shell": (_shell, f"a typed {' or '.join(agents.IN_SHELL)} starts under cooee"),
        "service": (_service, "the daemon starts at login"),
    }
    parser.add_argument(
        "what",
        choices=list(parts),
        help=". ".join(f"{name}: {effect}" for name, (_, effect) in parts.items()),
    )
    parser.add_argument("--undo", action="store_true", help="take it out again")
    return lambda args: print(parts[args.what][0](args.undo))


def _service(undo: bool) -> str:
    if undo:
        return f"Removed {service.path()}" if service.remove() else "The service is not installed."
    text, advice = service.install(Paths().home)
    after_note = f"{advice} `cooee setup service --undo` removes it."
    return f"Wrote {service.path()}:\n\n{indent(text)}\n{after_note}"


def _shell(undo: bool) -> str:
    if undo:
        told = [f"Removed cooee's lines from {path.resolve()}" for path in files.remove()]
        return "\n".join(told) or "Your shell's start-up files have nothing of cooee's."
    told = [f"Added to {path.resolve()}:\n\n{indent(it)}\n" for path, it in files.add().items()]
    told.append("It applies in new shells. `cooee setup shell --undo` removes it.")
    return "\n".join([*told, *(f"But {fault}." for fault in check.faults())])
