"""What the end of a session's process means: that it is over, or only paused."""

import signal

from cooee.core.model import Pause, Session

BACK_OFF = 1.0, 3.0, 9.0  # before each restart of an agent that crashed in a turn
CONTINUE = "Continue where you left off."
CONTINUE_ID = "continue:"  # begins the id of that prompt

_BY_THE_PERSON = 0, 128 + signal.SIGINT
ASKED_TO_END = 128 + signal.SIGTERM, 128 + signal.SIGHUP
KILLED = None, 128 + signal.SIGKILL, *ASKED_TO_END


def pause(session: Session, code: int | None, busy: bool, shutdown: bool) -> Pause | None:
    """`busy`: it had a turn or a prompt. `shutdown`: everything around it was ended too."""
    if session.stopping:
        return None
    if session.sleeping:
        return "hibernated"
    if shutdown and code in KILLED:
        return "cut_off"
    if not session.resumable or code in _BY_THE_PERSON:
        return None
    if busy and (session.broken or code not in ASKED_TO_END):
        return "crashed" if session.restarts < len(BACK_OFF) else None
    return "cut_off" if code in KILLED else None


def note(session: Session) -> str | None:
    if session.pause == "crashed":
        return f"it crashed, and is being resumed (try {session.restarts} of {len(BACK_OFF)})"
    if session.pause == "cut_off":
        way_back = (
            "a prompt or an attach resumes it" if session.resumable else "it is not run again"
        )
        return f"it was ended from outside, as by a shutdown; {way_back}"
    if not session.pause and not session.stopping and session.restarts and session.exit_code != 0:
        return (
            f"it crashed again after {session.restarts} restarts; `cooee peek` has its last screen"
        )
    return session.note
