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
# A login bash, which is what a Mac's terminals start, reads the first of these, and not .bashrc.
_BASH_LOGIN = ".bash_profile", ".bash_login", ".profile"
_READS_BASHRC = re.compile(r"^[^#\n]*(?<![^\s;&|])(\.|source)\s+\S*\.bashrc", re.MULTILINE)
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
    functions = [(_FISH if name == "fish" else _POSIX).format(agent) for agent in agents.IN_SHELL]
    login_files = [home / each for each in _BASH_LOGIN] if name == "bash" else []
    if undo:
        changed = [path for path in (files[name], *login_files) if _rewrite(path, None)]
        if home / _BASH_LOGIN[0] in changed and not _read(login_files[0]):
            login_files[0].unlink()  # even an empty one keeps bash from reading the others
        told = [f"Removed cooee's lines from {path.resolve()}" for path in changed]
        return "\n".join(told) or f"{files[name].resolve()} has nothing of cooee's."
    wanted = {files[name]: functions}
    if login_files:
        login = next(filter(Path.exists, login_files), login_files[0])
        if not _READS_BASHRC.search(_read(login)):
            # sh reads .profile too, and knows no `function`.
            for_bash = [f"[ -z \"$BASH_VERSION\" ] || eval '{each}'" for each in functions]
            wanted[login] = for_bash if login.name == ".profile" else functions
    told = []
    for path, lines in wanted.items():
        _rewrite(path, block := "\n".join([_BEGIN, *lines, _END]))
        told.append(f"Added to {path.resolve()}:\n\n{indent(block)}\n\n")
    return "".join(told) + "It applies in new shells. `cooee setup shell --undo` removes it."


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _rewrite(path: Path, block: str | None) -> bool:
    """Puts `block`, or nothing, in place of cooee's lines. False if that changes nothing."""
    path = path.resolve()  # it may be a link into a repository of dotfiles
    after = _BLOCK.sub("", before := _read(path)) + (f"\n{block}\n" if block else "")
    if after == before:
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(path.name + ".cooee")
    fresh.write_bytes(after.encode(errors="surrogateescape"))
    if path.exists():
        shutil.copymode(path, fresh)
    fresh.replace(path)
    return True
