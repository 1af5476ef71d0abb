"""What a permission is about, and what each of its options does."""

import hashlib
import os

from msgspec import json

from cooee.core.model import Ask, Session, usual_effects
from cooee.core.records import Effect


def effects(ask: Ask) -> list[Effect | None]:
    """One for each option of its first question."""
    options = len(ask.questions[0].options)
    return ask.effects or (usual_effects(options) if ask.kind == "permission" else [None] * options)


def option_with(ask: Ask, effect: Effect) -> str | None:
    pairs = zip(ask.questions[0].options, effects(ask), strict=True)
    return next((option for option, its in pairs if its == effect), None)


def effect_of(ask: Ask, option: str) -> Effect | None:
    return dict(zip(ask.questions[0].options, effects(ask), strict=True)).get(option)


def relative(path: str, folder: str) -> str:
    """As it is, if it is not in that folder, or goes through `..`, which a link could mislead."""
    if ".." in path.split(os.sep):
        return path
    inside = os.path.normpath(path).removeprefix(folder.rstrip(os.sep) + os.sep)
    return "." if inside == folder else inside


def cause(ask: Ask, session: Session, repository: str = "", top: str = "") -> str | None:
    """The same for asks of any agents that are about the same thing in the same repository.

    An agent that has no sandbox and one that asks to leave its own would do the same. `repository`
    and the `top` of the working tree are as git's files have them, if those have been read."""
    if not (it := ask.subject) or it.tool == "other":
        return None
    repository = repository or session.repository or session.cwd
    top = top or (session.worktree.path if session.worktree else repository)
    if it.tool == "command":
        is_held = None if it.sandbox == "unknown" else it.sandbox == "inside"
        what: object = it.command, relative(it.folder, top), is_held
    else:
        what = [relative(path, top) for path in it.paths], ask.detail
    return f"{it.tool}:{hashlib.sha256(json.encode((repository, what))).hexdigest()[:32]}"
