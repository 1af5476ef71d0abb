"""Reading settings files. A wrong key or value is named, and the others still apply."""

import difflib
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import Struct

from cooee.core import presets
from cooee.core.model import RetryRules, ShellRules
from cooee.core.text import clean

# Ctrl with h, i, j, m or [ is Backspace, Tab, Enter or Esc, which every agent needs.
_DETACH_KEY = re.compile(r"ctrl-[a-gk-ln-z\\\]^_]")
WAIT_VARIABLES = "COOEE_AUTO_BACKGROUND_SECS", "ACPMUX_AUTO_BACKGROUND_SECS"
# What a copy from a web page or a word processor brings along.
_ODD_SPACES = {
    **dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000), " "),
    0x200B: "",
    0xFEFF: "",
}
# Words by which a key that is wrong may be about what a session gets, or what an alert shows.
_OF_ENV = """env evn deny denied allow secret token credential password variable vars block
    blacklist whitelist exclude redact""".split()
_OF_TEXT = "show text hide private privacy preview redact".split()
# A name with shell wildcards. A dot may be part of one, but not where it is a regular expression's.
_PATTERN = re.compile(r"(?!\.|.*_\.\*)(?:[\w*?.-]|\[!?[\w-]+\])+(%%)?")
_ACTIONS = "turn_away", "background", "off"


class Settings(Struct):
    detach_key: str = "ctrl-\\"
    left_arrow_opens_agents: bool = True
    auto_background_secs: float = 60
    slow_commands_action: str = "turn_away"
    slow_commands_add: list[str] = []
    slow_commands_ignore: list[str] = []
    next_step_instruct: bool = True
    hibernate_after_secs: float = 1800
    stall_after_secs: float = 900
    keep_awake: bool = True
    max_working: int = 0
    children_max_depth: int = 3
    children_max_count: int = 25
    retry_usage_limit: bool = True
    retry_outage: bool = True
    retry_back_off_secs: list[float] | None = None
    worktree_setup: str = ""
    worktree_check: str = ""
    worktree_fix_attempts: int = 0
    repositories: dict[str, dict[str, Any]] = {}  # by path, the fields that differ there
    presets: dict[str, list[str]] = {}
    env_allow: list[str] | None = None
    env_deny: list[str] = []
    notify_urls: list[str] = []
    notify_ntfy_buttons: bool = False
    notify_show_text: bool = True
    notify_desk_secs: float = 120
    warnings: list[str] = []

    def shell_rules(self, *environments: Mapping[str, str]) -> ShellRules:
        """The first of `environments` that sets the wait overrides the files."""
        wait = self.auto_background_secs
        for name, text in [
            (name, env[name]) for env in environments for name in WAIT_VARIABLES if env.get(name)
        ]:
            if re.fullmatch(r"\s*\d{1,5}(\.\d*)?\s*", text):
                wait = float(text)
                break
            if (
                told := f"{name} must be a number of seconds, so it is ignored"
            ) not in self.warnings:
                self.warnings.append(told)
        add, ignore = tuple(self.slow_commands_add), tuple(self.slow_commands_ignore)
        return ShellRules(wait, self.slow_commands_action, add, ignore)

    def retry_rules(self) -> RetryRules:
        back_off = tuple(self.retry_back_off_secs or RetryRules().back_off)
        return RetryRules(self.retry_usage_limit, self.retry_outage, back_off)

    def warn(
        self, path: str, problem: str, about_env: bool = False, about_text: bool = False
    ) -> None:
        """A slip in a rule that keeps secrets from agents, or text from alerts, must not hand those
        over. So what the rule may have been about is shut off."""
        effects = []
        if about_env:
            self.env_allow = []
            effects.append("sessions get only the basic variables")
        if about_text:
            self.notify_show_text = False
            effects.append("alerts hold no text")
        until = f"; until that is fixed, {' and '.join(effects)}" if effects else ""
        self.warnings.append(f"{path}: {problem}{until}")


class Borrowed(Struct, kw_only=True):
    """Settings of ours that an agent's own files can give."""

    left_arrow_of_user: bool | None = None
    left_arrow_of_project: bool | None = None
    env_allow: list[str] | None = None  # for that agent's sessions alone


class _Key(Struct):
    fits: Callable[[Any], object]
    expected: str
    per_project: bool = False


def _is_bool(value: object) -> bool:
    return isinstance(value, bool)


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _is_seconds(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 86400


def _is_back_off(value: object) -> bool:
    return isinstance(value, list) and 0 < len(value) <= 20 and all(map(_is_seconds, value))


def _is_command(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_attempts(value: object) -> bool:
    return type(value) is int and 0 <= value <= 10


def _is_sessions(value: object) -> bool:
    return type(value) is int and 0 <= value <= 1000


def _is_key(value: object) -> object:
    return isinstance(value, str) and _DETACH_KEY.fullmatch(value.lower())


_NAMES = _Key(_is_names, 'a list of variable names, such as ["AWS_*"]')
_PREFIXES = _Key(_is_names, 'a list of command prefixes, such as ["bazel build"]', per_project=True)
_SECONDS = _Key(_is_seconds, "a number of seconds up to 86400, or 0 for never")
_SWITCH = _Key(_is_bool, "true or false")
KEYS = {
    "auto_background_secs": _SECONDS,
    "slow_commands.action": _Key(
        _ACTIONS.__contains__, '"turn_away", "background" or "off"', per_project=True
    ),
    "slow_commands.add": _PREFIXES,
    "slow_commands.ignore": _PREFIXES,
    "detach_key": _Key(_is_key, 'Ctrl and a key of its own, such as "ctrl-q" or "ctrl-]"'),
    "left_arrow_opens_agents": _Key(_is_bool, "true or false", per_project=True),
    "next_step.instruct": _SWITCH,
    "hibernate_after_secs": _SECONDS,
    "stall_after_secs": _SECONDS,
    "keep_awake": _SWITCH,
    "max_working": _Key(_is_sessions, "a whole number up to 1000, or 0 for no limit"),
    "children.max_depth": _Key(_is_attempts, "a whole number from 0 to 10"),
    "children.max_count": _Key(_is_sessions, "a whole number from 0 to 1000"),
    "retry.usage_limit": _SWITCH,
    "retry.outage": _SWITCH,
    "retry.back_off_secs": _Key(_is_back_off, "a list of 1 to 20 waits, such as [30, 120, 300]"),
    "worktree.setup": _Key(_is_command, 'a shell command, such as "npm ci"'),
    "worktree.check": _Key(_is_command, 'a shell command, such as "npm test"'),
    "worktree.fix_attempts": _Key(_is_attempts, "a whole number from 0 to 10"),
    "env.allow": _NAMES,
    "env.deny": _NAMES,
    "notify.urls": _Key(_is_names, 'a list of Apprise URLs, such as ["ntfys://ntfy.sh/TOPIC"]'),
    "notify.ntfy_buttons": _SWITCH,
    "notify.show_text": _SWITCH,
    "notify.desk_secs": _SECONDS,
}


def apply(settings: Settings, path: str, data: bytes, *, project: bool = False) -> None:
    """Lay the file at `path`, which holds `data`, over `settings`."""
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8"
    text = clean(data.decode(encoding, errors="replace")).translate(_ODD_SPACES)
    problems: list[tuple[str, str]] = []  # each with the words that say what it is about
    try:
        table = tomllib.loads(text)
        problems += _take_repositories(settings, table.pop("repository", {}), project)
        problems += _take_presets(settings, table.pop("presets", {}), project)
        entries = list(_flatten(table))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        keys = " ".join(re.findall(r"(?m)^[^#=\n]*", text))
        entries, problems = [], [(f"not TOML, so it is ignored: {error}", keys)]
    taken = set()
    for written, value in entries:
        name = _usual(written)
        if problem := _problem(written, name, value, project, name in taken):
            problems.append((problem, name))
        else:
            taken.add(name)
            setattr(settings, name.replace(".", "_"), value)
    # Last, so that no later key can undo what these shut off. A project has no say in either.
    for problem, about in problems:
        concerns = (not project and _mentions(about, words) for words in (_OF_ENV, _OF_TEXT))
        settings.warn(path, problem, *concerns)


def _take_repositories(settings: Settings, given: Any, project: bool) -> list[tuple[str, str]]:
    """The tables `[repository."PATH"]`. Gives their problems, as `apply` has them."""
    if project and given:
        return [("a project cannot set repository; move it to your own config.toml", "")]
    problems = []
    for path, table in given.items() if isinstance(given, dict) else [("", given)]:
        if not (isinstance(table, dict) and path.startswith(("/", "~/")) and "\0" not in path):
            advice = 'give its whole path in quotes, as in [repository."~/code/shop"]'
            keys = " ".join(dict(_flatten(table))) if isinstance(table, dict) else ""
            problems.append((f"{path[:200]!r} names no repository; {advice}", keys))
            continue
        own = settings.repositories.setdefault(path, {})
        for written, value in _flatten(table):
            field = (name := _usual(written)).replace(".", "_")
            problem = _problem(written, name, value, False, field in own)
            if name in KEYS and not name.startswith("worktree."):
                problem = f"{name} cannot be set for one repository; move it above the tables"
            if problem:
                problems.append((f"for {path[:200]!r}, {problem}", name))
            else:
                own[field] = value
    return problems


def _take_presets(settings: Settings, given: Any, project: bool) -> list[tuple[str, str]]:
    """Gives their problems, as `apply` has them."""
    if project and given:
        return [("a project cannot set presets; move them to your own config.toml", "")]
    if not isinstance(given, dict):
        return [('presets must be a table, as in presets.opus = ["claude", "--model", "opus"]', "")]
    problems = []
    for name, command in given.items():
        if problem := presets.problem(name, command):
            # A key such as env.deny lands here if it is written below [presets].
            keys = dict(_flatten(command, f"{name}.")) if isinstance(command, dict) else ()
            problems.append((problem, " ".join(keys)))
        else:
            settings.presets[name] = command
    return problems


def _usual(key: str) -> str:
    return key.lower().replace("-", "_")


def _problem(written: str, name: str, value: Any, project: bool, is_taken: bool) -> str | None:
    if (key := KEYS.get(name)) is None:
        close = [each for each in KEYS if name.endswith("." + each)]
        close = close or difflib.get_close_matches(name, KEYS, 1)
        hint = f"did you mean {close[0]}?" if close else "remove it"
        return f"{written[:200]!r} is not a setting ({hint})"
    if project and not key.per_project:
        return f"a project cannot set {name}; move it to your own config.toml"
    if is_taken:
        return f"{name} is set twice, in different spellings; keep one"
    if not key.fits(value):
        return f"{name} must be {key.expected}"
    if key is _NAMES and (odd := [each for each in value if not _PATTERN.fullmatch(each)]):
        return (
            f"{odd[0][:200]!r} in {name} can name no variable; give each in quotes of its own, "
            'with * for any letters, as in ["AWS_*", "GITHUB_TOKEN"]'
        )
    return None


def _mentions(text: str, words: list[str]) -> bool:
    """Also with a letter wrong. "next" and "slow" are one letter from "text" and "show", but belong
    to other settings."""
    found = set(re.findall(r"[a-z]+", text.lower())) - {"next", "slow"}
    return any(
        word.startswith(tuple(words)) or difflib.get_close_matches(word, words, 1, 0.75)
        for word in found
        if len(word) < 40
    )


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict) and _usual(prefix + name) not in KEYS:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
