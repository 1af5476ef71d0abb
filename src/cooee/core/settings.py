"""Reading settings files. A wrong key or value is named, and the others still apply."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from cooee.core.text import clean

# Ctrl with h, i, j, m or [ is Backspace, Tab, Enter or Esc, which every agent needs.
_DETACH_KEY = re.compile(r"ctrl-[a-gk-ln-z\\\]^_]")


class Settings(Struct):
    detach_key: str = "ctrl-\\"
    left_arrow_opens_agents: bool = True
    next_step_instruct: bool = True
    env_allow: list[str] | None = None
    env_deny: list[str] = []
    warnings: list[str] = []

    def warn(self, path: str, problem: str, about_env: bool) -> None:
        # A slip in a rule that keeps secrets from agents must not hand those secrets over.
        if about_env:
            self.env_allow = []
            problem += "; until that is fixed, sessions get only the basic variables"
        self.warnings.append(f"{path}: {problem}")


class _Key(Struct):
    fits: Callable[[Any], object]
    expected: str
    per_project: bool = False


def _is_bool(value: object) -> bool:
    return isinstance(value, bool)


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_key(value: object) -> object:
    return isinstance(value, str) and _DETACH_KEY.fullmatch(value.lower())


_NAMES = _Key(_is_names, 'a list of variable names, such as ["AWS_*"]')
KEYS = {
    "detach_key": _Key(_is_key, 'Ctrl and a key of its own, such as "ctrl-q" or "ctrl-]"'),
    "left_arrow_opens_agents": _Key(_is_bool, "true or false", per_project=True),
    "next_step.instruct": _Key(_is_bool, "true or false"),
    "env.allow": _NAMES,
    "env.deny": _NAMES,
}


def apply(settings: Settings, path: str, data: bytes, *, project: bool = False) -> None:
    """Lay the file at `path`, which holds `data`, over `settings`."""

    def warn(problem: str, about_env: bool) -> None:
        settings.warn(path, problem, about_env and not project)

    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
    text = clean(data.decode(encoding, errors="replace"))
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        warn(f"not TOML, so it is ignored: {error}", bool(re.search(r"(?m)^\W*env\b", text)))
        return
    # `env.allow` goes first, so that it cannot undo a warning's fallback.
    for name, value in sorted(_flatten(table), key=lambda item: item[0] != "env.allow"):
        about_env = name.partition(".")[0] == "env"
        if (key := KEYS.get(name)) is None:
            close = difflib.get_close_matches(name, KEYS, 1)
            hint = f"did you mean {close[0]}?" if close else "remove it"
            warn(f"{name!r} is not a setting ({hint})", about_env)
        elif project and not key.per_project:
            warn(f"a project cannot set {name}; move it to your own config.toml", about_env)
        elif not key.fits(value):
            warn(f"{name} must be {key.expected}", about_env)
        else:
            setattr(settings, name.replace(".", "_"), value)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and not prefix and name not in KEYS:
            yield from _flatten(value, name + ".")
        else:
            yield prefix + name, value
