"""What must hold before something is done to a session. Each check raises with what to do."""

from collections.abc import Mapping

from cooee.agents.adapter import Archive
from cooee.core import limits
from cooee.core.actor import Actor
from cooee.core.errors import TOO_LARGE, CooeeError
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession


def has_ended(name: str, session: str) -> CooeeError:
    return CooeeError(
        f"{name!r} has ended; `cooee peek {session}` shows its last screen, "
        f"and `cooee resume {session}` starts it again"
    )


def known_protocol(live: LiveSession) -> None:
    if (it := live.session).protocol_mismatch:
        raise CooeeError(f"{it.name!r}: {it.protocol_mismatch}")


def not_being_removed(live: LiveSession) -> None:
    if live.session.removing:
        raise CooeeError(f"{live.session.name!r} is being removed")


def reachable(live: LiveSession) -> None:
    """It has a process, or gets one when it is needed."""
    known_protocol(live)
    not_being_removed(live)
    if (it := live.session).ended and not (it.asleep or it.wake_at):
        begun(live)
        raise has_ended(it.name, live.id)


def begun(live: LiveSession) -> None:
    if (it := live.session).deferral and it.ended:
        advice = "" if it.wake_at else f"; `cooee resume {live.id}` starts it now"
        raise CooeeError(f"{it.name!r} has not begun{f': {it.note}' if it.note else ''}{advice}")


def running(live: LiveSession) -> None:
    reachable(live)
    begun(live)
    if live.session.ended:
        raise CooeeError(f"{live.session.name!r} is asleep; a prompt or an attach wakes it")


def no_question_for_person(actor: Actor, live: LiveSession) -> None:
    """For whatever could give the model words, which it would take for the person's reply."""
    if live.ledger.awaits_person:
        actor.require_person("send a prompt after an [irreversible] question")


def room(sessions: Sessions) -> None:
    if sum(not live.session.ended for live in sessions.by_id.values()) >= limits.LIVE_SESSIONS:
        raise CooeeError(
            f"the limit of {limits.LIVE_SESSIONS} live sessions is reached; stop one", TOO_LARGE
        )


def no_writer(
    sessions: Sessions, archive: Archive | None, conversation: str | None, env: Mapping[str, str]
) -> None:
    """Await nothing between this and the launch, so that a race has one winner."""
    for live in sessions.of_conversation(conversation):
        if not live.session.ended:
            raise in_use_by(live)
    if archive and conversation and (pid := archive.writer(conversation, env)) is not None:
        raise _in_use(pid, "close it there first")


def in_use_by(live: LiveSession) -> CooeeError:
    process = live.session.process
    return _in_use(process.pid if process else 0, f"`cooee attach {live.id}` goes to it")


def _in_use(pid: int, advice: str) -> CooeeError:
    who = f"pid {pid}" if pid else "another process"
    return CooeeError(f"session is in use by {who}; {advice}")
