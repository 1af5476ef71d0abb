"""Methods for a script that wants the answer to one prompt."""

from cooee.core import records
from cooee.daemon.api.methods.table import Call, One, Seconds, method
from cooee.daemon.sessions import prompt_answers, sending


class Send(One):
    text: str
    images: list[str] = []


@method("prompt/send", changes=True)
async def send(call: Call, params: Send) -> records.SentPrompt:
    """As `session/send`, but it gives the ids for `prompt/wait`, and refuses a plain program."""
    prompt_answers.require_agent(live := call.session(params.session))
    sent = await sending.send(call.actor, live, params.text, False, call.key, params.images)
    return {**sent, "session": live.id, "prompt": call.key}


class Wait(One):
    prompt: str | None = None
    timeout: Seconds | None = None


@method("prompt/wait")
async def wait(call: Call, params: Wait) -> records.Answered:
    """The turn that has answered `prompt`, or else the prompt that the session was started with.
    That is a later turn if another prompt joined it, or it was continued after a failure. Fails if
    it failed for good, was interrupted or was never taken."""
    live = call.session(params.session)
    try:
        with call.services.starts.lending(call.caller.inside):
            store = call.services.store
            turn = await prompt_answers.wait(store, live, params.prompt, params.timeout)
    finally:
        call.note_end_seen(live)
    return {**call.services.asks.show_turn(turn), "session": live.id}
