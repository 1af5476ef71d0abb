"""The method that follows a turn as it runs."""

from typing import Annotated

from msgspec import Meta

from cooee.core import records
from cooee.daemon.api.methods.table import Call, One, method
from cooee.daemon.state import show

_PAGE = 200


class After(One):
    after: Annotated[int, Meta(ge=0, le=10**15)] = 0


@method("session/steps")
async def steps(call: Call, params: After) -> records.Steps:
    """The steps of the latest turn that began or changed since the cursor `after`. One replaces an
    earlier one of the same `number`; with `fresh`, or when `turn` changes, drop those that you
    have. Call again with `cursor`: at once if there are `more`, else at the next `stepped` or
    `session_changed` event. `thinking_since` is set while the turn waits for the model."""
    live, table = call.session(params.session), call.services.store.steps
    turn, latest = live.ledger.turn, table.latest(live.id)
    number, version = turn.number if turn else 0, latest.version if latest else 0
    after = params.after if params.after <= version else 0  # the store has been rebuilt
    found = table.after(live.id, after, number, _PAGE)
    more = len(found) == _PAGE and found[-1].version < version
    thinking_since = None
    # An agent that an earlier version started may tell what it is doing, but no step.
    tells_steps = not live.session.doing or (latest and latest.step.turn == number)
    if tells_steps and all(each.detached for each in table.running(live.id)):
        last = (latest.step.ended_at or latest.step.started_at) if latest else 0
        thinking_since = (quiet := live.ledger.quiet_since) and max(quiet, last)
    return {
        "turn": number,
        "steps": list(map(show.step, found)),
        "cursor": found[-1].version if more else version,
        "fresh": after == 0,
        "more": more,
        "thinking_since": thinking_since,
    }
