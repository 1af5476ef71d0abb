"""Methods about asks."""

import time
from typing import Annotated

from msgspec import Meta

from cooee.core import limits, records
from cooee.core.asks import answers
from cooee.core.asks.ledger import too_late
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.core.model import Ask, Question
from cooee.core.text import clean
from cooee.daemon.api.methods.table import Call, Params, Seconds, method
from cooee.system import processes

_LISTED_SETTLED = 1000
_HISTORY_WAIT = 5.0  # for a host's settled asks, of which no copy is kept here


class One(Params):
    ask: str


class List(Params):
    all: bool = False
    session: str | None = None


@method("ask/list")
async def list_asks(call: Call, params: List) -> list[records.Ask]:
    """Open asks: blocking ones first, oldest first. `all` adds the latest 1,000 settled ones."""
    services = call.services
    asks = services.asks.live() + (
        services.store.settled_asks(_LISTED_SETTLED) if params.all else []
    )
    if params.session is not None:
        session = services.sessions.find(params.session).id
        return [services.asks.show(ask) for ask in asks if ask.session == session]
    found = list(map(services.asks.show, asks))
    if mirrors := call.mirrors:
        found += (ask for mirror in mirrors for _, ask in mirror.asks())
        if params.all:
            histories = await services.hosts.ask_each("ask/list", {"all": True}, _HISTORY_WAIT)
            found += (ask for each in histories.values() for ask in each or () if not _is_live(ask))
        found.sort(key=_rank)
    return found


def _is_live(ask: records.Ask) -> bool:
    return ask["state"] in ("open", "delivering")


def _rank(ask: records.Ask) -> tuple[int, int]:
    return (int(ask["kind"] == "next_step"), -ask["elapsed_seconds"]) if _is_live(ask) else (2, 0)


@method("ask/get")
async def get(call: Call, params: One) -> records.Ask:
    """One ask, by its id or a unique beginning of that, with nothing shortened."""
    return call.services.asks.show(call.services.asks.find(params.ask), whole=True)


class AnswerParams(One):
    text: str | None = None
    choices: list[int] | None = None
    answers: list[list[str]] | None = None
    reason: str | None = None
    via: Annotated[str, Meta(pattern=r"^[a-z][a-z0-9-]{0,31}$")] = "api"


@method("ask/answer", changes=True)
async def answer(call: Call, params: AnswerParams) -> records.Ask:
    """Answers with one of `text`, `choices` (counted from 1), `answers` (a list for each
    question) or `reason` (which denies a permission), and waits for the agent to show that it has
    the answer. `via` names the caller's program in `answered_by`."""
    asks, caller = call.services.asks, call.caller
    ask = asks.find(params.ask)
    if ask.state != "open" and not (ask.given and ask.given.attempt == call.key):
        raise too_late(ask)
    if ask.kind == "permission":
        caller.require_person("answer a permission")
    if ask.tag == "irreversible":
        caller.require_person("answer an [irreversible] step")
    others = params.text, params.choices, params.answers
    if params.reason is not None and others != (None, None, None):
        raise CooeeError("a reason denies, so give no other answer with it")
    given = (
        answers.read(ask, *others) if params.reason is None else answers.denial(ask, params.reason)
    )
    given.attempt, given.origin = call.key, caller.origin
    given.by = params.via if caller.origin == "person" else "agent"
    return asks.show(await asks.answer(ask, given))


@method("ask/dismiss", changes=True)
async def dismiss(call: Call, params: One) -> records.Ask:
    """Drops a next step, and sends nothing."""
    asks = call.services.asks
    ask = asks.find(params.ask)
    if ask.blocking:
        raise CooeeError(f"only a next step can be dismissed, and this is a {ask.kind}; answer it")
    if ask.state != "open":
        raise too_late(ask)
    with (live := asks.owner_of(ask)).change():
        live.asks.withdraw(ask.id)
    return asks.show(ask)


class Create(Params):
    question: str
    options: list[str] = []
    timeout: Seconds | None = None


@method("ask/create", changes=True, public=False)
async def create(call: Call, params: Create) -> records.Ask:
    """It lives as long as the calling process, or until `timeout`."""
    asks, question = call.services.asks, clean(params.question)
    if known := call.services.store.ask(call.key[:8]):
        return asks.show(known)
    limits.check_text("the question", question, limits.QUESTION)
    if len(params.options) > limits.OPTIONS:
        raise CooeeError(
            f"there are over the limit of {limits.OPTIONS} options; drop some", TOO_LARGE
        )
    for option in params.options:
        limits.check_text("an option", option, limits.OPTION)
    if not all(text.strip() for text in (question, *params.options)):
        raise CooeeError("the question or an option is empty; give some text")
    if not (asker := processes.identify(call.caller.pid)):
        raise CooeeError("the daemon cannot see the asking process; ask from outside its container")
    ask = Ask(
        id=call.key[:8],
        kind="question",
        source="script",
        questions=[Question(question, params.options)],
    )
    ask.asker, ask.deadline = (
        asker,
        None if params.timeout is None else time.time() + params.timeout,
    )
    return asks.show(asks.open_for_script(call.caller.inside or asks.of_scripts, ask))


class Wait(One):
    timeout: Seconds | None = None


@method("ask/wait", public=False)
async def wait(call: Call, params: Wait) -> records.Ask:
    """Returns once the ask is no longer open, or the time is up."""
    asks = call.services.asks
    ask = asks.find(params.ask)
    await asks.owner_of(ask).watch.until(lambda: asks.current(ask).state != "open", params.timeout)
    return asks.show(asks.current(ask))


class Close(One):
    received: bool


@method("ask/close", changes=True, public=False)
async def close(call: Call, params: Close) -> None:
    """The asker has its answer, or waits no longer."""
    ask = call.services.asks.find(params.ask)
    if not ask.asker or ask.asker.pid != call.caller.pid:
        raise CooeeError("only the process that asked can close an ask")
    live = call.services.asks.owner_of(ask)
    with live.change():
        (live.asks.confirm if params.received else live.asks.withdraw)(ask.id)
