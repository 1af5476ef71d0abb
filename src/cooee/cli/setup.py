"""`cooee setup`: the only command that changes anything of another program's."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from cooee import agents
from cooee.cli.output import indent
from cooee.cli.parsing import Parser
from cooee.core.errors import CooeeError
from cooee.system import service
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action

_BEGIN, _END = "# >>> cooee >>>", "# <<< cooee <<<"
_BLOCK = re.compile(rf"\n?{_BEGIN}\r?\n.*?{_END}(\r?\n|\Z)", re.DOTALL)
# `function` keeps an alias of that name from being expanded in the definition.
_POSIX = (
    "function {0} {{ if command -v cooee >/dev/null; "
    'then cooee wrap {0} "$@"; else command {0} "$@"; fi; }}'
)
_FISH = "function {0}; if command -q cooee; cooee wrap {0} $argv; else; command {0} $argv; end; end"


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
    name, home = os.path.basename(os.environ.get("SHELL", "")), Path.home()
    files = {
        "bash": home / ".bashrc",
        "zsh": Path(os.environ.get("ZDOTDIR") or home) / ".zshrc",
        "fish": Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "fish/config.fish",
    }
    if name not in files:
        raise CooeeError(
            f"SHELL is {name or 'not set'}, not bash, zsh or fish; "
            f"alias {agents.EXAMPLE} to `cooee wrap {agents.EXAMPLE}` yourself"
        )
    path = files[name].resolve()  # it may be a link into a repository of dotfiles
    before = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    after = _BLOCK.sub("", before)
    if undo and after == before:
        return f"{path} has nothing of cooee's."
    functions = ((_FISH if name == "fish" else _POSIX).format(agent) for agent in agents.IN_SHELL)
    block = "\n".join([_BEGIN, *functions, _END])
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(path.name + ".cooee")
    fresh.write_bytes((after if undo else f"{after}\n{block}\n").encode(errors="surrogateescape"))
    if path.exists():
        shutil.copymode(path, fresh)
    fresh.replace(path)
    if undo:
        return f"Removed cooee's lines from {path}"
    after_note = "It applies in new shells. `cooee setup shell --undo` removes it."
    return f"Added to {path}:\n\n{indent(block)}\n\n{after_note}"
