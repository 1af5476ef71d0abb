"""Methods for the prompts that wait in a session, and for the starts that wait."""

from typing import Annotated

from msgspec import Meta

from cooee.core import limits, records
from cooee.core.session.queueing import require_queued
from cooee.daemon.api.methods.table import Call, One, method
from cooee.daemon.sessions import queueing
from cooee.daemon.state import show


@method("queue/list")
async def list_prompts(call: Call, params: One) -> list[records.QueuedPrompt]:
    """The prompts that the agent has yet to take, in order. `note` says why one waits. A text of
    over 1 KiB is `shortened`."""
    return show.queue(call.session(params.session).ledger)


class OnePrompt(One):
    prompt: str


@method("queue/get")
async def get(call: Call, params: OnePrompt) -> records.QueuedPrompt:
    """One of them by its `id`, with all of its text."""
    prompt = queueing.find(live := call.session(params.session), params.prompt)
    if not prompt.pending:
        require_queued(prompt)
    return show.queued_prompt(live.ledger, prompt, whole=True)


class Edit(OnePrompt):
    text: str


@method("queue/edit", changes=True)
async def edit(call: Call, params: Edit) -> records.Session:
    """Replaces a prompt's text. It keeps its place and its images."""
    queueing.edit(call.actor, live := call.session(params.session), params.prompt, params.text)
    return show.session(live.ledger)


@method("queue/remove", changes=True)
async def remove(call: Call, params: OnePrompt) -> records.Session:
    """Drops a prompt, unless it has been handed to the agent."""
    queueing.drop(call.actor, live := call.session(params.session), params.prompt)
    return show.session(live.ledger)


class SendNow(One):
    prompt: str | None = None
    all: bool = False
    interrupt: bool = False


@method("queue/send", changes=True)
async def send(call: Call, params: SendNow) -> records.Sent:
    """Puts `prompt` first and releases it; with `all` or no `prompt`, releases every one. A session
    with no process is resumed. With `interrupt`, a running turn is ended. The result is that of
    the first."""
    live, with_rest = call.session(params.session), params.all or not params.prompt
    return await queueing.send_now(call.actor, live, params.prompt, with_rest, params.interrupt)


class Move(One):
    to: Annotated[int, Meta(ge=1)] | None = None
    by: int = 0


@method("queue/move", changes=True)
async def move(call: Call, params: Move) -> records.Session:
    """Moves a queued start `to` a place, counted from 1, or `by` so many places back. To start it
    now, call `session/resume`; to drop it, `session/remove`. Only for the person."""
    live = call.session(params.session)
    call.services.starts.move(call.actor, live, params.to, params.by)
    return show.session(live.ledger)


class After(One):
    after: Annotated[list[str], Meta(max_length=limits.AFTER)]


@method("queue/after", changes=True)
async def after(call: Call, params: After) -> records.Session:
    """Replaces the sessions that a queued start waits for. A cycle is refused. Only for the
    person."""
    live = call.session(params.session)
    await call.services.starts.put_after(call.actor, live, params.after)
    return show.session(live.ledger)
