"""Taking a holder's signals, and a timer that is due, into a session. There is no I/O here but the
commit, so recorded signals can be replayed through it."""

import errno
import logging
import sqlite3
from collections.abc import Callable, Sequence

from cooee.core import signals
from cooee.core.model import Process
from cooee.core.session import endings, lifecycle
from cooee.core.session.ledger import RULE_TIMER, SLEEP_TIMER
from cooee.core.signals import Signal
from cooee.daemon.state.live import STORE_RETRY, LiveSession

log = logging.getLogger(__name__)


def connect(live: LiveSession, process: Process, holder: Process | None) -> None:
    live.insist(lambda: lifecycle.connect(live.session, process, holder))


class NotYetError(Exception):
    """A signal could not be taken for a fault of ours that may pass. It stays with the holder."""


def apply(live: LiveSession, batch: Sequence[Signal], rebooted: bool = False) -> None:
    """In one commit. `rebooted`: the machine has been restarted since these were journalled."""

    def take_all() -> None:
        for signal in batch:
            _take(live, signal, rebooted)

    if not batch:
        return
    try:
        live.insist(take_all)
    except sqlite3.Error:
        raise
    except Exception as error:
        if live.removed:
            return
        if len(batch) > 1:
            for signal in batch:
                apply(live, [signal], rebooted)
            return
        # Whoever has asked for its end does not wait for what it said before.
        if _may_pass(error) and not live.session.stopping:
            raise NotYetError(repr(error)) from error
        # What an agent sends can change with any version, and must not end its session.
        log.exception("skipped a %s signal of session %s", type(batch[0]).__name__, live.id)
        with live.change(deliver=False):
            live.session.cursor = max(live.session.cursor, batch[0].seq)


def _may_pass(error: Exception) -> bool:
    """The install has been changed under the daemon, or the machine is short of something."""
    short_of = errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM
    return isinstance(error, ImportError | MemoryError) or getattr(error, "errno", 0) in short_of


def _take(live: LiveSession, signal: Signal, rebooted: bool) -> None:
    session, ledger = live.session, live.ledger
    if session.ended or 0 < signal.seq <= session.cursor:
        return
    session.cursor = signal.seq or session.cursor
    lifecycle.hear_signal(session)
    ledger.asks.now = signal.at or ledger.now
    match signal:
        case signals.Result():
            _take_result(live, signal)
            return
        case signals.Exit():
            # An agent that was killed while no daemon ran may have gone down with the machine.
            endings.exited(ledger, signal.code, signal.shutdown or rebooted)
            return
        case signals.Ready():
            session.obstacle = None
        case signals.Clients():
            session.attached = signal.typing
            ledger.seen()
        case signals.Typed():
            ledger.seen()
    # What an agent reports as it is ended would replace the state that it sleeps in.
    if not session.sleeping or ledger.ordered("sleep"):
        live.adapter.on_signal(signal)


def _take_result(live: LiveSession, result: signals.Result) -> None:
    session = live.session
    if (order := session.orders.pop(result.op, None)) is None:
        return
    if result.refused == "typing" or (result.refused == "draft" and not order.guard.draft):
        session.obstacle = result.refused
    if order.stop and result.refused:
        lifecycle.stay_awake(session)
        if result.refused == "stale":  # the news is in by now, and may have changed nothing
            endings.sleep(live.ledger)
    elif not order.stop and not order.pressed:
        live.adapter.on_result(result.op.partition("#")[0], result)


def fire_timer(live: LiveSession, name: str, has_strays: Callable[[], object]) -> None:
    """One that fails is tried again. `has_strays`: the agent has left a process running, such as a
    server, which hibernation would end."""
    try:
        with live.change():
            del live.session.timers[name]
            live.ledger.fired_timer = name
            if name.startswith(RULE_TIMER):
                if ask := live.asks.live.get(name.removeprefix(RULE_TIMER)):
                    live.asks.reveal(ask)
            elif name != SLEEP_TIMER:
                live.adapter.on_timer(name)
            elif not has_strays():
                live.adapter.sleep()
    except Exception as error:
        if not isinstance(error, sqlite3.Error):
            log.exception("timer %s of session %s failed", name, live.id)
        live.session.timers[name] = live.clock.time() + STORE_RETRY
