"""The user's command line, split between the app-server and a terminal UI under `--remote`."""

import json
import os
import re

from msgspec import Struct

_SHORT = {"-c": "--config", "-m": "--model", "-s": "--sandbox", "-a": "--ask-for-approval"}
_SHORT |= {"-C": "--cd", "-i": "--image", "-p": "--profile"}
_BYPASS = "--dangerously-bypass-approvals-and-sandbox"
_WITH_VALUE = {*_SHORT.values(), "--enable", "--disable", "--add-dir"}
_PICKING = {"--last", "--all", "--include-non-interactive"}
_SWITCHES = {*_PICKING, _BYPASS, "--strict-config", "--search", "--no-alt-screen", "--no-daemon"}
_GRANTS = "--sandbox", "--ask-for-approval", _BYPASS
SETTINGS = {"sandbox": "sandbox_mode", "approvalPolicy": "approval_policy"}
_FOR_BOTH = {"--config", "--enable", "--disable", "--strict-config"}
_PERMISSIONS = re.compile(r"\s*(approval|sandbox|permissions|default_permissions|network)")
# Given any of these, the terminal UI puts its own model and effort in place of a resumed thread's.
_MODEL = re.compile(r"\s*model(_provider|_reasoning_effort)?\s*=")
_THREAD_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Untranslatable(Exception):
    """Its text names the argument that only plain Codex honours."""


class Arguments(Struct):
    subcommand: str = ""
    flags: list[tuple[str, str | None]] = []
    words: list[str] = []
    unknown: str = ""  # the first flag that is not understood; nothing after it is read

    def values(self, name: str) -> list[str]:
        return [value or "" for flag, value in self.flags if flag == name]

    @property
    def is_interactive(self) -> bool:
        return self.subcommand in ("", "resume", "fork")

    @property
    def resumed(self) -> str | None:
        """The id of the thread to resume, if one is given."""
        if self.subcommand != "resume" or self.values("--last") or not self.words:
            return None
        return self.words[0].lower() if _THREAD_ID.fullmatch(self.words[0].lower()) else None


class Split(Struct):
    tui: list[str] = []
    server: list[str] = []
    roots: list[str] = []  # to add to the sandbox's writable ones
    resume: dict[str, object] = {}  # for a `thread/resume` before the terminal UI starts


def read(arguments: list[str]) -> Arguments:
    found, rest = Arguments(), list(arguments)
    while rest and not found.unknown:
        word = rest.pop(0)
        name, joined, value = word.partition("=")
        if word[:2] in _SHORT:
            name, joined, value = _SHORT[word[:2]], word[2:], word[2:].removeprefix("=")
        if word == "--":
            found.words += rest
            break
        if word in _SWITCHES:
            found.flags.append((word, None))
        elif name in _WITH_VALUE and (joined or (rest and not rest[0].startswith("-"))):
            found.flags.append((name, value if joined else rest.pop(0)))
            while name == "--image" and not joined and rest and not rest[0].startswith("-"):
                found.flags.append((name, rest.pop(0)))
        elif word.startswith("-"):
            found.unknown = name
        # A prompt of one such word cannot be told from a subcommand of a later Codex.
        elif not (found.subcommand or found.words) and re.fullmatch(r"[a-z][a-z0-9-]*", word):
            found.subcommand = word
        else:
            found.words.append(word)
    return found


def resumed(found: Arguments, thread: str | None) -> list[str] | None:
    if found.unknown or not found.is_interactive:
        return None
    words = (_word(*each) for each in found.flags if each[0] not in (*_PICKING, "--image"))
    return ["resume", *words, thread] if thread else list(words)


def _word(flag: str, value: str | None) -> str:
    return flag if value is None else f"{flag}={value}"


def folder(found: Arguments, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, *found.values("--cd")[-1:]))


def split(found: Arguments, cwd: str, woken: bool = False) -> Split:
    """A thread that is `woken` keeps its own model, which the person may have changed, so the
    flags' is only the server's default. `permissions.py` does the same for `-s` and `-a`."""
    if not found.is_interactive or found.unknown:
        raise Untranslatable(found.unknown if found.is_interactive else found.subcommand)
    made = Split(tui=[found.subcommand] if found.subcommand else [])
    for flag, value in found.flags:
        word = _word(flag, value)
        permission = flag == "--config" and _PERMISSIONS.match(value or "")
        # Under `-c` a profile's keys would outrank the project's, which they must not.
        if flag == "--profile":
            raise Untranslatable(flag)
        if found.subcommand and (permission or flag == "--add-dir") and not woken:
            raise Untranslatable(f"{found.subcommand} {flag}")
        if found.subcommand and permission:
            made.server.append(word)
        elif found.subcommand and woken and flag == "--model":
            made.server.append(f"--config=model={json.dumps(value, ensure_ascii=False)}")
        elif found.subcommand and woken and flag == "--config" and _MODEL.match(value or ""):
            made.server.append(word)
        elif found.subcommand and flag in _GRANTS:
            if not found.resumed:
                raise Untranslatable(f"{found.subcommand} {flag}")
            made.resume |= {} if woken else _permissions(flag, value)
        elif flag == "--add-dir":
            made.roots.append(os.path.normpath(os.path.join(folder(found, cwd), value or "")))
        elif flag == "--config" and (value or "").lstrip().startswith("sandbox_workspace_write"):
            made.server.append(word)  # the terminal UI refuses these
        elif flag not in ("--cd", "--no-daemon"):  # a private server is no shared daemon
            made.tui.append(word)
            made.server += [word] if flag in _FOR_BOTH else []
    if found.values("--search"):
        made.server.append('--config=web_search="live"')
    # Without `--cd`, Codex skips its trust screen and resumes the last thread of any folder.
    picked = found.subcommand and found.words and not found.values("--last")
    if found.values("--cd") or not (picked or found.values("--all")):
        made.tui.append(f"--cd={folder(found, cwd)}")
    if made.resume:
        # Once it is loaded, the terminal UI can no longer change these.
        made.resume |= {"threadId": found.resumed, "excludeTurns": True}
        made.resume |= {"model": found.values("--model")[-1]} if found.values("--model") else {}
        made.resume |= {"cwd": folder(found, cwd)} if found.values("--cd") else {}
    made.tui += ["--", *found.words] if found.words else []
    return made


def grants(found: Arguments) -> dict[str, str]:
    """The sandbox and approval policy that are given. Their own flags outrank `-c`."""
    by_config, by_flag = dict[str, str](), dict[str, str]()
    for flag, value in found.flags:
        key, _, setting = (part.strip(" \"'") for part in (value or "").partition("="))
        if flag == "--config":
            by_config |= {name: setting for name, it in SETTINGS.items() if it == key}
        elif flag in _GRANTS:
            by_flag |= _permissions(flag, value)
    return by_config | by_flag


def _permissions(flag: str, value: str | None) -> dict[str, str]:
    if flag == _BYPASS:
        return {"sandbox": "danger-full-access", "approvalPolicy": "never"}
    return {"sandbox" if flag == "--sandbox" else "approvalPolicy": value or ""}
