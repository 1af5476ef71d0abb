"""A session's life beyond one process: what an exit leaves of it, hibernation and waking."""

import secrets

from cooee.core.model import Prompt
from cooee.core.session import endings
from cooee.core.session.endings import CONTINUE, CONTINUE_ID
from cooee.core.session.ledger import NOTICE_TIMER, Ledger
from cooee.core.signals import Guard, Order


def exited(ledger: Ledger, code: int | None, shutdown: bool = False) -> None:
    """The process is gone. None: its holder died too, and took the exit status along."""
    it, in_turn = ledger.session, ledger.in_turn
    it.resumable = ledger.can_resume
    # One that fails at its first start, as on a wrong flag, would only fail again.
    busy = (
        in_turn
        or ledger.owes_notice
        or bool(ledger.prompts and (it.restarts or it.activity != "unknown"))
    )
    unstarted = shutdown and it.wake_at  # the daemon died while it was waking this one
    it.pause = endings.pause(it, code, busy, shutdown)
    never_began = it.activity == "unknown" and not in_turn
    it.seen = it.seen if it.pause else it.attached > 0
    it.exit_code = None if it.pause == "hibernated" else code
    it.ended, it.ended_at, it.attached, it.doing = True, ledger.now, 0, ""
    it.sleeping = it.broken = False
    it.process = it.holder = it.obstacle = it.wake_at = it.protocol_mismatch = None
    it.orders.clear()
    it.timers = {name: at for name, at in it.timers.items() if name.startswith(NOTICE_TIMER)}
    on_purpose = it.stopping or code == 0
    if in_turn:
        ledger.end_turn("interrupted" if on_purpose or it.pause == "cut_off" else "failed")
    for job in list(ledger.jobs.values()):
        if job.owner == "agent":
            ledger.end_job(job, "killed" if on_purpose else "lost")
    for ask in ledger.asks.blocking():
        if not ask.asker:  # a script's ask lives as long as the script
            ledger.asks.abandon(ask.id)
    if it.asleep:
        _keep_prompts(ledger, certain=code is not None or never_began)
    else:
        _drop_pending(ledger)
    if it.pause == "crashed":
        _restart_later(ledger, in_turn)
    elif it.pause == "cut_off" and not (unstarted and it.asleep):
        cut_off(ledger)
    if it.asleep and (unstarted or (it.pause == "hibernated" and ledger.prompts)):
        it.wake_at = ledger.now
    it.note = endings.note(it)


def cut_off(ledger: Ledger) -> None:
    """It was ended from outside. It has not failed, and waits to be asked for."""
    it = ledger.session
    it.pause, it.wake_at, it.restarts = "cut_off", None, 0
    for prompt in list(ledger.prompts):
        if prompt.id.startswith(CONTINUE_ID):
            ledger.mark(prompt, "failed", "the session was ended")
    if not it.resumable or it.activity not in ("done", "failed"):
        it.activity = "idle" if it.resumable else "unknown"
    it.note = endings.note(it)


def _keep_prompts(ledger: Ledger, certain: bool) -> None:
    """An agent tells of a prompt before it acts on it. Only a dead holder can have lost that."""
    for prompt in list(ledger.prompts):
        if certain or prompt.state == "queued":
            ledger.mark(prompt, "queued")
        else:
            ledger.mark(prompt, "failed", "the session was ended, and may not have taken it")


def _drop_pending(ledger: Ledger) -> None:
    for prompt in list(ledger.prompts):
        ledger.mark(prompt, "failed", "the session ended before it took the prompt")
    ledger.drop_next_step()
    ledger.session.timers.clear()


def _restart_later(ledger: Ledger, in_turn: bool) -> None:
    it = ledger.session
    it.wake_at, it.activity = ledger.now + endings.BACK_OFF[it.restarts], "unknown"
    it.restarts += 1
    if in_turn and not any(each.id.startswith(CONTINUE_ID) for each in ledger.prompts):
        prompt = Prompt(id=CONTINUE_ID + secrets.token_hex(8), text=CONTINUE, origin="agent")
        ledger.prompts.insert(0, prompt)
        ledger.changed_prompts[prompt.id] = prompt


def start_over(ledger: Ledger) -> None:
    """The agent had saved nothing, so there is nothing to continue: it needs the request itself."""
    for prompt in ledger.prompts[:1]:
        if prompt.text == CONTINUE and prompt.id.startswith(CONTINUE_ID) and ledger.turn:
            prompt.text, prompt.origin = ledger.turn.prompt, ledger.turn.origin
            ledger.changed_prompts[prompt.id] = prompt


def stop(ledger: Ledger) -> None:
    """By the person."""
    it = ledger.session
    it.stopping = True
    if it.ended:
        it.pause = it.wake_at = it.note = None
        _drop_pending(ledger)


def sleep(ledger: Ledger) -> None:
    """The holder ends the process, unless it has news, a viewer or a draft."""
    ledger.session.sleeping = ledger.may_sleep
    if ledger.session.sleeping:
        ledger.order("sleep", Order(guard=Guard(since=ledger.session.cursor), stop=True))


def abort(ledger: Ledger) -> None:
    """The agent cannot go on, though its process has not ended. That counts as a crash."""
    ledger.session.broken = True
    ledger.order("abort", Order(stop=True, urgent=True))


def wake(ledger: Ledger) -> None:
    it = ledger.session
    if it.over:
        it.activity, it.restarts = "unknown", 0
    it.wake_at, it.wake_failure, it.stopping = ledger.now, None, False


def revive(ledger: Ledger) -> None:
    """A new process is about to start."""
    it = ledger.session
    it.ended, it.cursor, it.activity = False, 0, "unknown"
    it.exit_code = it.pause = it.note = it.wake_failure = None


def fail_to_wake(ledger: Ledger, reason: str) -> None:
    """Once. The next prompt or attach tries again."""
    it = ledger.session
    if not it.ended:
        exited(ledger, None, shutdown=True)
    it.pause, it.wake_at, it.note, it.wake_failure = "cut_off", None, reason, reason
    ledger.report("failed")
    for prompt in list(ledger.prompts):  # the others were promised, and wait for that
        ledger.mark(prompt, "failed" if prompt.wakes else "queued", reason)
