"""Putting cooee's lines into a shell's start-up files, and taking them out."""

import os
import re
import shutil
from pathlib import Path

from cooee import agents
from cooee.cli.shell import lines
from cooee.core.errors import CooeeError

_BLOCK = re.compile(rf"\n?{lines.BEGIN}\r?\n.*?{lines.END}(\r?\n|\Z)", re.DOTALL)
# A login bash, which is what a Mac's terminals start, reads the first of these, and not .bashrc.
_BASH_LOGIN = ".bash_profile", ".bash_login", ".profile"
_READS_BASHRC = re.compile(r"^[^#\n]*(?<![^\s;&|])(\.|source)\s+\S*\.bashrc", re.MULTILINE)


def shell_name() -> str:
    return os.path.basename(os.environ.get("SHELL", ""))


def _main_files() -> dict[str, Path]:
    home = Path.home()
    return {
        "bash": home / ".bashrc",
        "zsh": Path(os.environ.get("ZDOTDIR") or home) / ".zshrc",
        "fish": Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "fish/config.fish",
    }


def is_set_up() -> bool:
    return (path := _main_files().get(shell_name())) is not None and _has_block(path)


def with_lines() -> list[Path]:
    """Of every shell, since the user may have changed to another."""
    known = *_main_files().values(), *(Path.home() / name for name in _BASH_LOGIN)
    return list(filter(_has_block, known))


def add() -> dict[Path, str]:
    """What went into each file. It goes at the end, after the user's own aliases and functions."""
    if not (path := _main_files().get(shell := shell_name())):
        raise CooeeError(
            f"SHELL is {shell or 'not set'}, not bash, zsh or fish; "
            f"alias {agents.EXAMPLE} to `cooee wrap {agents.EXAMPLE}` yourself"
        )
    wanted = {path: lines.block(shell)}
    if shell == "bash":
        candidates = [Path.home() / name for name in _BASH_LOGIN]
        login = next(filter(Path.exists, candidates), candidates[0])
        own = _BLOCK.sub("", _read(login))
        may_define_one = any(name in own for name in agents.IN_SHELL)
        if (may_define_one or not _READS_BASHRC.search(own)) and login.resolve() != path.resolve():
            wanted[login] = lines.bash_login_block()
    for each, block in wanted.items():
        _rewrite(each, f"\n{block}\n")
    return wanted


def remove() -> list[Path]:
    for path in (found := with_lines()):
        _rewrite(path, "")
        if path.name == _BASH_LOGIN[0] and not path.is_symlink() and not _read(path):
            path.unlink()  # even an empty one keeps bash from reading the others
    return found


def _has_block(path: Path) -> bool:
    return bool(_BLOCK.search(_read(path)))


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""


def _rewrite(path: Path, ending: str) -> None:
    path = path.resolve()  # it may be a link into a repository of dotfiles
    after = _BLOCK.sub("", before := _read(path)) + ending
    if after == before:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(path.name + ".cooee")
    fresh.write_bytes(after.encode(errors="surrogateescape"))
    if path.exists():
        shutil.copymode(path, fresh)
    fresh.replace(path)
