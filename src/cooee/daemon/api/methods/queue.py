"""Methods for the prompts that wait in a session."""

from cooee.core import records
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
