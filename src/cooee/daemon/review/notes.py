"""Notes on a change: kept as a draft, and sent as one prompt."""

import asyncio
import os

from msgspec import Struct

from cooee.core import limits, records
from cooee.core.actor import Actor
from cooee.core.display import changes as words
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.text import clean, count, shorten, visible
from cooee.daemon.review import patches, progress
from cooee.daemon.review.reviews import Reviews
from cooee.daemon.sessions import sending
from cooee.daemon.state.live import LiveSession
from cooee.daemon.worktrees.changes import Change
from cooee.system.threads import give_way


class Place(Struct):
    path: str | None
    line: int
    last_line: int
    removed: bool
    base: str | None  # with `tree`, what the person was looking at. By default, the change now
    tree: str | None


async def add(
    reviews: Reviews, actor: Actor, live: LiveSession, place: Place, text: str, note_id: str
) -> list[records.Note]:
    text = _checked(actor, text)
    change = await (reviews.last if place.tree else reviews.current)(live)
    tree, last_line = place.tree or change.tree, place.last_line or place.line
    content, code, removed = None, "", False
    if place.path is not None:
        found = await reviews.files(change, place.base or change.base, tree)
        if not (file := next((it for it in found.files if it["path"] == place.path), None)):
            raise CooeeError(f"{words.path(place.path[:300])} is not among the changed files")
        if place.line:
            removed = place.removed or not file["new"]
            content = file["old"] if removed else file["new"]
            code = await _quote(change, content, place.line, last_line)
    elif place.line:
        raise CooeeError("a note on a line needs its file")
    so_far = progress.load(live)
    if all(each["id"] != note_id for each in so_far.notes):
        if len(so_far.notes) >= limits.NOTES:
            raise CooeeError(f"over the limit of {limits.NOTES} notes; send these first", TOO_LARGE)
        so_far.notes.append(
            {
                "id": note_id,
                "text": text,
                "path": place.path,
                "line": place.line,
                "last_line": last_line,
                "removed": removed,
                "content": content,
                "code": code,
            }
        )
        so_far.shown = progress.Reviewed(change.base, tree)
        progress.save(live, so_far)
    return so_far.notes


def edit(actor: Actor, live: LiveSession, note_id: str, text: str) -> list[records.Note]:
    """With no text, it is deleted."""
    actor.require_person("write review notes")
    so_far = progress.load(live)
    if not (note := next((each for each in so_far.notes if each["id"] == note_id), None)):
        raise CooeeError("that note has been sent or deleted")
    if text.strip():
        note["text"] = _checked(actor, text)
    else:
        so_far.notes.remove(note)
    progress.save(live, so_far)
    return so_far.notes


async def send(reviews: Reviews, actor: Actor, live: LiveSession, key: str) -> records.Sent:
    """The notes stay until the prompt is taken or queued, so a refusal loses none."""
    actor.require_person("send review notes")
    async with reviews.sending.setdefault(live, asyncio.Lock()):
        if not (draft := progress.load(live)).notes:
            raise CooeeError("there are no notes to send")
        sent = await sending.send(actor, live, words.prompt(draft.notes), False, key)
        so_far = progress.load(live)
        so_far.notes = [each for each in so_far.notes if each not in draft.notes]
        so_far.reviewed = draft.shown
        progress.save(live, so_far)
    return sent


def _checked(actor: Actor, text: str) -> str:
    actor.require_person("write review notes")  # they are sent as the person's own words
    limits.check_text("the note", text, limits.NOTE)
    if not (text := visible(clean(text)).strip()):
        raise CooeeError("the note is empty")
    return text


async def _quote(change: Change, content: str | None, first: int, last: int) -> str:
    if last < first:
        raise CooeeError("the last line is before the first")
    if not content or await patches.size_of(change, content) > limits.DIFFED_FILE:
        raise CooeeError("that file has no lines to show; write the note on the file")
    return await asyncio.to_thread(_cut, await change.git("cat-file", "blob", content), first, last)


def _cut(text: str, first: int, last: int) -> str:
    if last > (total := text.count("\n") + 1):
        raise CooeeError(f"the file has only {count(total, 'line')}")
    at = 0
    for _ in range(first - 1):
        give_way()
        at = text.index("\n", at) + 1
    wanted = min(last - first + 1, limits.QUOTED_LINES)
    lines = text[at : at + 2 * limits.NOTE].split("\n")[:wanted]
    code = os.fsencode("\n".join(line.removesuffix("\r") for line in lines))
    shown = shorten(visible(code.decode(errors="backslashreplace")), limits.NOTE)
    return shown + "\n…" * (last - first + 1 > wanted)
