"""Methods about asks."""

from itertools import chain

from cooee.core import records
from cooee.core.asks import groups
from cooee.core.model import Question
from cooee.daemon.api.methods.table import Call, Params, Seconds, Via, method
from cooee.daemon.asks import answering
from cooee.daemon.tasks import paced

_LISTED_SETTLED = 1000
_HISTORY_WAIT = 5.0  # for a host's settled asks, of which no copy is kept here


class One(Params):
    ask: str


class List(Params):
    all: bool = False
    session: str | None = None


@method("ask/list")
async def list_asks(call: Call, params: List) -> list[records.Ask]:
    """Open asks: next steps last, and oldest first. `all` adds the latest 1,000 settled ones."""
    services = call.services
    settled = services.asks.settled(_LISTED_SETTLED) if params.all else ()
    asks = paced(chain(services.asks.live(), settled))
    if params.session is not None:
        session = services.sessions.find(params.session).id
        return with_same(
            call, [services.asks.show(ask) async for ask in asks if ask.session == session]
        )
    found = [services.asks.show(ask) async for ask in asks]
    if mirrors := call.mirrors:
        found += (ask for mirror in mirrors for _, ask in mirror.asks())
        if params.all:
            histories = await services.hosts.ask_each("ask/list", {"all": True}, _HISTORY_WAIT)
            found += (ask for each in histories.values() for ask in each or () if not _is_live(ask))
        found.sort(key=_rank)
    return with_same(call, found)


def with_same(call: Call, found: list[records.Ask]) -> list[records.Ask]:
    """Worked out for each reply, since it changes with other sessions and other machines."""
    if not (causes := {ask["cause"] for ask in found if ask["state"] == "open"} - {None}):
        return found
    asks = call.services.asks
    local = (asks.show(ask) for ask in asks.live() if ask.cause in causes)
    remote = (ask for mirror in call.mirrors for _, ask in mirror.asks())
    cards = ([ask["id"] for ask in each] for each in groups.gather(chain(local, remote)))
    card_of = {ask: ids for ids in cards for ask in ids}
    return [
        {**ask, "same": [it for it in card_of.get(ask["id"], ()) if it != ask["id"]]}
        for ask in found
    ]


def _is_live(ask: records.Ask) -> bool:
    return ask["state"] in ("open", "delivering")


def _rank(ask: records.Ask) -> tuple[int, int]:
    return (int(ask["kind"] == "next_step"), -ask["elapsed_seconds"]) if _is_live(ask) else (2, 0)


@method("ask/get")
async def get(call: Call, params: One) -> records.Ask:
    """One ask, by its id or a unique beginning of that, with nothing shortened."""
    asks = call.services.asks
    return with_same(call, [asks.show(asks.find(params.ask), whole=True)])[0]


class AnswerParams(One):
    text: str | None = None
    choices: list[int] | None = None
    answers: list[list[str]] | None = None
    reason: str | None = None
    via: Via = "api"


@method("ask/answer", changes=True)
async def answer(call: Call, params: AnswerParams) -> records.Ask:
    """Answers with one of `text`, `choices` (counted from 1), `answers` (a list for each
    question) or `reason` (which denies a permission), and waits for the agent to show that it has
    the answer. `via` names the caller's program in `answered_by`."""
    asks = call.services.asks
    ask = asks.find(params.ask)
    given = answering.Given(
        key=call.key,
        via=params.via,
        device=call.caller.device.name if call.caller.device else None,
        text=params.text,
        choices=params.choices,
        answers=params.answers,
        reason=params.reason,
    )
    return asks.show(await answering.answer(call.actor, asks.owner_of(ask), ask, given))


@method("ask/dismiss", changes=True)
async def dismiss(call: Call, params: One) -> records.Ask:
    """Drops a next step or a failure, and sends nothing."""
    asks = call.services.asks
    ask = asks.find(params.ask)
    answering.dismiss(call.actor, asks.owner_of(ask), ask)
    return asks.show(ask)


class Create(Params):
    question: str
    options: list[str] = []
    timeout: Seconds | None = None


@method("ask/create", changes=True, public=False)
async def create(call: Call, params: Create) -> records.Ask:
    """It lives as long as the calling process, or until `timeout`."""
    caller, question = call.caller, Question(params.question, params.options)
    ask = call.services.scripts.open(caller.inside, caller.pid, question, params.timeout, call.key)
    return call.services.asks.show(ask)


class Wait(One):
    timeout: Seconds | None = None


@method("ask/wait", public=False)
async def wait(call: Call, params: Wait) -> records.Ask:
    """Returns once the ask is no longer open, or the time is up."""
    asks = call.services.asks
    ask = asks.find(params.ask)
    owner = asks.owner_of(ask)
    await owner.watch.until(lambda: owner.current(ask).state != "open", params.timeout)
    return asks.show(owner.current(ask))


class Close(One):
    received: bool


@method("ask/close", changes=True, public=False)
async def close(call: Call, params: Close) -> None:
    """The asker has its answer, or waits no longer."""
    ask = call.services.asks.find(params.ask)
    call.services.scripts.close(ask, call.caller.pid, params.received)
