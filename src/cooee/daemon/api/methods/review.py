"""The methods that show a session's change, and take notes on it."""

from typing import Annotated

from msgspec import Meta

from cooee.core import records
from cooee.daemon.api.methods.table import Call, One, method
from cooee.daemon.merging import candidates
from cooee.daemon.review import notes, patches, progress

ObjectId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?\Z")]
Number = Annotated[int, Meta(ge=0, le=10**12)]
FileName = Annotated[str, Meta(max_length=16384)]


class Look(One):
    only_new: bool = False
    fresh: bool = True
    shown: bool = True


@method("session/diff")
async def diff(call: Call, params: Look) -> records.Diff:
    """Its change as it is now, with what is not committed: the commits, the files and the unsent
    notes. With `only_new`, the files since the last review, if there was one. With `fresh` false,
    as it was at the last look or the end of the last turn, which is quicker. A merge is refused
    once the files differ from these, unless you say that they are not `shown` to the person."""
    live = call.session(params.session)
    found = await call.services.reviews.diff(live, params.only_new, params.fresh)
    is_onlooker = call.caller.device and call.caller.device.view_only
    if params.shown and call.caller.origin == "person" and not is_onlooker:
        candidates.note_shown(live, found["tree"])
    return found


class Shown(One):
    base: ObjectId
    tree: ObjectId


class Piece(Shown):
    offset: Number = 0


@method("session/patch")
async def patch(call: Call, params: Piece) -> records.Patch:
    """A piece of the patch between the `base` and the `tree` that `session/diff` gave. Call again
    with `next` as the `offset`, until that is null."""
    change = await call.services.reviews.last(call.session(params.session))
    return await patches.piece(change, params.base, params.tree, params.offset)


class Lines(One):
    path: FileName
    old: ObjectId | None = None
    new: ObjectId | None = None
    start: Number = 0
    whole: bool = False


@method("review/lines", public=False)
async def lines(call: Call, params: Lines) -> records.PatchLines:
    reviews, contents = call.services.reviews, (params.old, params.new)
    change = await reviews.last(call.session(params.session))
    return await patches.lines(
        reviews.highlighter, change, contents, params.path, params.start, params.whole
    )


class Mark(Shown):
    file: str
    seen: bool = True


@method("review/mark", changes=True, public=False)
async def mark(call: Call, params: Mark) -> None:
    live, reviews = call.session(params.session), call.services.reviews
    await reviews.mark(call.actor, live, params.base, params.tree, params.file, params.seen)


class NewNote(One):
    text: str
    path: FileName | None = None
    line: Number = 0
    last_line: Number = 0
    removed: bool = False
    base: ObjectId | None = None
    tree: ObjectId | None = None


@method("note/add", changes=True)
async def add_note(call: Call, params: NewNote) -> records.Notes:
    """Keeps a note on the whole change, on a changed file, or on its lines; with `removed`, on
    those of the file as it was. Give the `base` and the `tree` that the numbers were read from."""
    live, it = call.session(params.session), params
    place = notes.Place(it.path, it.line, it.last_line, it.removed, it.base, it.tree)
    reviews, note_id = call.services.reviews, call.key[:8]
    return {"notes": await notes.add(reviews, call.actor, live, place, it.text, note_id)}


@method("note/list")
async def list_notes(call: Call, params: One) -> records.Notes:
    """The notes that have not been sent."""
    return {"notes": progress.load(call.session(params.session)).notes}


class Edit(One):
    note: str
    text: str


@method("note/edit", changes=True)
async def edit_note(call: Call, params: Edit) -> records.Notes:
    """Gives a note another text. An empty one deletes it."""
    return {"notes": notes.edit(call.actor, call.session(params.session), params.note, params.text)}


@method("note/send", changes=True)
async def send_notes(call: Call, params: One) -> records.Sent:
    """Sends all the notes as one prompt, with their files, lines and code."""
    live = call.session(params.session)
    return await notes.send(call.services.reviews, call.actor, live, call.key)


@method("view/shell", public=False)
async def shell(call: Call, params: One) -> records.Shell:
    return {"ssh": [], "cwd": call.session(params.session).session.cwd}
