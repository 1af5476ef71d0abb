"""The life of a session: its phases, and the events that lead from one to the next.

Only this module writes the fields of a `Session` that say which phase it is in. What an event
means for the session's turns, prompts and asks is in `endings.py`. docs/design.md draws the table.

Two facts stand beside the phase, since they can hold in several: `born` (it has had a process) and
`protocol_mismatch` (its holder is from a later cooee, so this daemon cannot talk to it).
"""

import signal
from typing import Literal

from cooee.core.model import Deferral, Pause, Process, Session

Phase = Literal[
    # It has a process, or one is being started.
    "starting",
    "running",
    "falling_asleep",  # the process is being ended for hibernation
    "aborting",  # ...or because the agent cannot go on
    "stopping",  # ...or because someone asked for that
    "stopping_to_remove",
    # It has none, and is not over.
    "queued",  # it has yet to have one, and waits for a place or for another session
    "hibernated",
    "crashed",  # it gets another after a back-off
    "cut_off",  # by a shutdown or a signal from outside, or it could not be woken
    "waking",  # it gets one at `wake_at`
    # It is over. Only `cooee resume` brings it back.
    "exited",
    "stopped",
    "removing",
]
Event = Literal[
    "defer",  # its start has to wait
    "recall",  # a daemon died as it launched such a one, and nothing has run
    "launch",  # a holder is about to be started
    "connect",  # the holder has answered
    "quit",  # the process has ended, in one of three ways: see `_kind_of_exit`
    "crash",
    "kill",
    "sleep",
    "stay_awake",  # the holder refused to end it: it has news, a viewer or a draft
    "abort",
    "stop",
    "wake",
    "fail_to_wake",
    "remove",
    "keep",  # the removal was cut short
]


def _any_exit(to: Phase) -> dict[Event, Phase]:
    return {"quit": to, "crash": to, "kill": to}


_EXITS: dict[Event, Phase] = {"quit": "exited", "crash": "crashed", "kill": "cut_off"}
_END_PROCESS: dict[Event, Phase] = {"stop": "stopping", "remove": "stopping_to_remove"}
_END_PAUSE: dict[Event, Phase] = {"stop": "stopped", "remove": "removing"}

# An event that is not in a phase's row does nothing there. So a late timer, or a resume that
# races a removal, is harmless.
# fmt: off
TRANSITIONS: dict[Phase, dict[Event, Phase]] = {
    "starting":           {"connect": "running", "abort": "aborting", "defer": "queued",
                           "recall": "waking", **_EXITS, **_END_PROCESS},
    "queued":             {"wake": "waking", **_END_PAUSE},
    "running":            {"sleep": "falling_asleep", "abort": "aborting",
                           **_EXITS, **_END_PROCESS},
    "falling_asleep":     {"stay_awake": "running", **_any_exit("hibernated"), **_END_PROCESS},
    "aborting":           {**_EXITS, **_END_PROCESS},
    "stopping":           {**_any_exit("stopped"), "remove": "stopping_to_remove"},
    "stopping_to_remove": {**_any_exit("removing"), "keep": "stopping"},
    "hibernated":         {"wake": "waking", **_END_PAUSE},
    "crashed":            {"launch": "starting", "wake": "crashed", "kill": "cut_off",
                           "fail_to_wake": "cut_off", **_END_PAUSE},
    "cut_off":            {"wake": "waking", "fail_to_wake": "cut_off", **_END_PAUSE},
    "waking":             {"launch": "starting", "wake": "waking", "sleep": "hibernated",
                           "kill": "cut_off", "fail_to_wake": "cut_off", **_END_PAUSE},
    "exited":             {"wake": "waking", "kill": "cut_off", "remove": "removing"},
    "stopped":            {"wake": "waking", "remove": "removing"},
    "removing":           {"keep": "stopped"},
}
# fmt: on

BACK_OFF = 1.0, 3.0, 9.0  # seconds before each restart of an agent that crashed in a turn
ASKED_TO_END = 128 + signal.SIGTERM, 128 + signal.SIGHUP
_KILLED = None, 128 + signal.SIGKILL, *ASKED_TO_END
_BY_THE_PERSON = 0, 128 + signal.SIGINT
_SHUTDOWN_SPAN = 30.0  # how far apart the ends of one shutdown may lie
_PAUSES: dict[Phase, Pause] = {
    "hibernated": "hibernated",
    "crashed": "crashed",
    "cut_off": "cut_off",
}


def phase(it: Session) -> Phase:
    """It is read from the fields that every release has stored, so old stores need no migration."""
    if it.removing:
        return "removing" if it.ended else "stopping_to_remove"
    if it.stopping:
        return "stopped" if it.ended else "stopping"
    if it.is_queued:
        return "queued"
    if it.ended:
        return "waking" if it.wake_at and it.pause != "crashed" else it.pause or "exited"
    if it.sleeping or it.broken:
        return "falling_asleep" if it.sleeping else "aborting"
    return "running" if it.process else "starting"


def _move(it: Session, event: Event) -> bool:
    """False, with nothing changed, if the event does nothing in this phase."""
    if (to := TRANSITIONS[phase(it)].get(event)) is None:
        return False
    it.ended = "quit" not in TRANSITIONS[to]  # only a phase with a process has exits
    it.sleeping, it.broken = to == "falling_asleep", to == "aborting"
    it.removing = to in ("stopping_to_remove", "removing")
    it.stopping = it.removing or to in ("stopping", "stopped")
    if to != "waking":  # until it is launched, lists go on showing why it had no process
        it.pause = _PAUSES.get(to)
    # A daemon that dies in the middle of a launch leaves `wake_at`, so that the next tries again.
    if to not in ("waking", "crashed", "starting"):
        it.wake_at = None
    return True


# Getting a process


def defer(it: Session, deferral: Deferral) -> None:
    if _move(it, "defer"):
        it.deferral = deferral


def recall(it: Session, now: float) -> bool:
    if moved := _move(it, "recall"):
        it.wake_at = now
    return moved


def launch(it: Session) -> None:
    if _move(it, "launch"):
        it.cursor, it.activity = 0, "unknown"
        it.exit_code = it.note = it.wake_failure = None


def connect(it: Session, process: Process, holder: Process | None) -> None:
    _move(it, "connect")
    it.process, it.holder, it.born, it.protocol_mismatch = process, holder, True, None
    it.wake_at = it.deferral = None


def meet_later_holder(it: Session, reason: str) -> None:
    it.protocol_mismatch = reason


def hear_signal(it: Session) -> None:
    """A program can start and end while no daemon runs, so that only its signals are left."""
    it.born, it.deferral = True, None


def finish_turn(it: Session) -> None:
    """The agent works again, so its next crash starts the back-off afresh."""
    it.restarts = 0


# Losing it


def sleep(it: Session) -> bool:
    return phase(it) == "running" and _move(it, "sleep")


def stay_awake(it: Session) -> None:
    _move(it, "stay_awake")


def abort(it: Session) -> None:
    _move(it, "abort")


def stop(it: Session, to_remove: bool = False) -> None:
    if _move(it, "remove" if to_remove else "stop") and it.ended:
        it.note = None


def keep(it: Session) -> None:
    _move(it, "keep")


def _kind_of_exit(it: Session, code: int | None, busy: bool, shutdown: bool) -> Event:
    """Only a crash is resumed unasked, and only an agent with work left counts as crashed."""
    if shutdown and code in _KILLED:
        return "kill"
    if not it.resumable or code in _BY_THE_PERSON:
        return "quit"
    if busy and (it.broken or code not in ASKED_TO_END):
        return "crash" if it.restarts < len(BACK_OFF) else "quit"
    return "kill" if code in _KILLED else "quit"


def lose_process(it: Session, code: int | None, now: float, busy: bool, shutdown: bool) -> None:
    """`code` is None if the holder died too, and took the exit status along. `busy`: it had a turn
    or a prompt. `shutdown`: everything around it was ended too."""
    assert not it.ended
    it.deferral = None  # it may have run, so only the person starts it again
    _move(it, _kind_of_exit(it, code, busy, shutdown))
    it.exit_code, it.ended_at = None if it.pause == "hibernated" else code, now
    it.process = it.holder = it.protocol_mismatch = None
    if it.pause == "crashed":
        it.wake_at, it.activity = now + BACK_OFF[it.restarts], "unknown"
        it.restarts += 1
    it.note = _explain(it)


def rest_after_cut_off(it: Session) -> None:
    """It has not failed, and waits to be asked for."""
    it.restarts = 0
    if not it.resumable or it.activity not in ("done", "failed"):
        it.activity = "idle" if it.resumable else "unknown"
    it.note = _explain(it)


def _explain(it: Session) -> str | None:
    if it.pause == "crashed":
        return f"it crashed, and is being resumed (try {it.restarts} of {len(BACK_OFF)})"
    if it.pause == "cut_off":
        way_back = "a prompt or an attach resumes it" if it.resumable else "it is not run again"
        return f"it was ended from outside, as by a shutdown; {way_back}"
    if phase(it) == "exited" and it.restarts and it.exit_code != 0:
        return f"it crashed again after {it.restarts} restarts; `cooee peek` has its last screen"
    return it.note


# Coming back


def wake(it: Session, at: float) -> bool:
    """A wake that is due earlier keeps its time."""
    was_over = it.over
    if not _move(it, "wake"):
        return False
    if was_over:
        it.activity, it.restarts = "unknown", 0
    if it.deferral:
        it.activity, it.note = "unknown", None
    it.wake_at, it.wake_failure = min(at, it.wake_at or at), None
    return True


def fail_to_wake(it: Session, reason: str) -> bool:
    if moved := _move(it, "fail_to_wake"):
        it.note = it.wake_failure = reason
    return moved


def _was_just_killed(it: Session, now: float) -> bool:
    recent = it.exit_code in _KILLED and it.ended_at > now - _SHUTDOWN_SPAN
    return recent and it.ended and not it.stopping and it.pause in (None, "crashed")


def ended_by_shutdown(it: Session, now: float) -> bool:
    """For when the daemon is told to end. A shutdown kills other processes first, so an agent that
    was killed a moment ago did not crash, and a wake that a killed job has set must not come."""
    return _was_just_killed(it, now) or (phase(it) == "waking" and (it.wake_at or 0) > now)


def shut_down(it: Session, now: float) -> bool:
    """For one that was `ended_by_shutdown`. True if it has only now been found to be cut off."""
    was_killed = _was_just_killed(it, now)
    _move(it, "sleep" if it.pause == "hibernated" else "kill")
    return was_killed
