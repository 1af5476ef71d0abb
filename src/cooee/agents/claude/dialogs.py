"""Claude's dialogs, which its terminal and our held hook race to answer.

Claude tells a hook nothing when the person answers at the terminal, and ignores a late reply in
silence. So the end of a dialog is read from OSC 7501, which names the one on top of the stack,
and from the hooks that follow it.
"""

from typing import Any

from msgspec import Struct, structs

from cooee.agents.claude import requests, reserved
from cooee.agents.claude.hooks import Hook
from cooee.agents.claude.process_state import ProcessState
from cooee.core.asks.subjects import option_with
from cooee.core.errors import CooeeError
from cooee.core.model import Answer, Ask
from cooee.core.session.ledger import Ledger
from cooee.core.signals import Guard, Order, Result
from cooee.core.terminal.osc7501 import Report

# Hooks and reports about one moment arrive within a tenth of this, in either order.
_SETTLE = 0.7
_EVIDENCE_WAIT = 5.0
_UNNAMED = "permission prompt"  # what Claude reports for a long or multi-line command
_UNTOUCHED_DIALOG = r"(?m)^\W*❯ 1\. Yes *$"
_REMEMBERED = 50


class Dialog(Struct, kw_only=True):
    ask: str
    request: int  # the held hook
    call: str
    tool: str
    agent_id: str | None
    subjects: list[str]  # how a report may name it
    echo: dict[str, Any] | None = None
    grants: list[dict[str, Any]] = []
    held: bool = True
    stacked: bool = False  # seen to be in the terminal's stack of dialogs
    touched: bool = False  # a key was pressed while it may have been there
    twin: bool = False  # an identical one was open too, which reports cannot tell from it
    sent: bool | None = None  # our answer went out: whether it allows
    closed: bool = False


class Stack(Struct):
    dialogs: list[Dialog] = []  # oldest first; closed ones stay until their outcome is known
    blocked: str | None = None  # the standing report's message


class Dialogs:
    def __init__(self, ledger: Ledger, stack: Stack, process: ProcessState) -> None:
        self._ledger, self._asks, self._stack, self._process = ledger, ledger.asks, stack, process

    def open_ones(self) -> list[Dialog]:
        return [dialog for dialog in self._stack.dialogs if not dialog.closed]

    def unexplained(self) -> str | None:
        """The message of a dialog that is on the screen with no ask of its own."""
        asked = (each for each in self.open_ones() if each.ask in self._asks.live)
        return None if any(each.stacked for each in asked) else self._stack.blocked

    # What Claude says

    def on_request(self, hook: Hook, request: int, config: str) -> None:
        """`config` is the folder of Claude's settings."""
        facts = self._ledger.facts
        settings = facts.command, config, facts.cwd
        ask = self._asks.open(
            requests.to_ask(hook, facts.cwd, lambda it: reserved.sandbox_of(it, *settings))
        )
        if (about := ask.subject) and about.tool != "other":
            about.reserved = reserved.why(about, hook.tool_name, *settings)
            if hook.permission_mode == "plan":
                about.reserved = "Claude is only to plan"
        subjects = [each.question for each in ask.questions if ask.kind == "question"]
        dialog = Dialog(
            ask=ask.id,
            request=request,
            call=hook.call(),
            tool=hook.tool_name,
            agent_id=hook.agent_id,
            subjects=[each[:2000] for each in subjects or [requests.subject(hook)]],
            grants=requests.grants(hook),
        )
        if hook.tool_name in (requests.QUESTION_TOOL, requests.PLAN_TOOL):
            dialog.echo = hook.tool_input
        for other in self.open_ones():
            if (other.tool, other.subjects) == (dialog.tool, dialog.subjects):
                other.twin = dialog.twin = True
        self._stack.dialogs.append(dialog)
        self._note_stacked()

    def on_report(self, report: Report) -> None:
        top, stack = self._top(), self._stack
        stack.blocked = report.message if report.state == "waiting" else None
        if stack.blocked is None:
            self._ledger.set_timer("stack_empty", _SETTLE)
            if top and report.state == "working":
                self._left(top)
        else:
            self._ledger.cancel_timer("stack_empty")
            self._ledger.cancel_timer("fresh")
            self._ledger.set_timer("fresh", _SETTLE)
            self._note_stacked()
            if top and (now_top := self._top()) and now_top is not top:
                self._left(top)
            elif top and stack.blocked.startswith("approve ") and not _names(stack.blocked, top):
                self._left(top)  # for one whose hook has yet to come

    def on_ran(self, hook: Hook, call: str | None) -> None:
        """The tool ran, so one dialog for this call was allowed, by whichever side."""
        same = [each for each in self._stack.dialogs if each.call in (call, hook.call())]
        if not same:
            return
        dialog = min(same, key=lambda each: (not each.sent, each.sent is False, not each.closed))
        if dialog.sent and not (dialog.twin and dialog.touched):
            self._asks.confirm(dialog.ask)
        elif ask := self._asks.get(dialog.ask):
            if dialog.sent:
                self._asks.abandon(ask.id)
            elif dialog.touched or dialog.sent is False:
                self._asks.answered_elsewhere(ask.id, requests.outcome(ask, hook))
            else:  # a hook or a rule of the user's own allowed it
                self._give_up(dialog)
        self._forget(dialog)

    def on_rest(self, agent_id: str | None) -> None:
        """This agent has finished, so each of its calls that has not run was denied."""
        for dialog in [each for each in self._stack.dialogs if each.agent_id == agent_id]:
            if dialog.sent is False:
                self._asks.confirm(dialog.ask)
            elif dialog.sent is None and dialog.touched:
                self._declined(dialog)
            self._asks.abandon(dialog.ask)
            self._forget(dialog)

    def on_interrupt(self, by_person: bool) -> None:
        """`by_person`: with No or Esc in a dialog, which ends the turn."""
        own = [each for each in self._stack.dialogs if each.agent_id is None]
        last = [each for each in own if not each.closed] or own[-1:]
        for dialog in own:
            if by_person and dialog is last[0] and dialog.sent is not False:
                self._declined(dialog)
            self._give_up(dialog)
            self._forget(dialog)

    def on_clear(self) -> None:
        self.on_interrupt(by_person=False)

    def on_typed(self) -> None:
        for dialog in self.open_ones():
            dialog.touched = dialog.touched or dialog.stacked or not dialog.agent_id
            if dialog.touched and _offers_rules(dialog):
                self._process.on_grant_offered(in_subagent=bool(dialog.agent_id))

    def on_dropped(self, request: int) -> None:
        for dialog in self.open_ones():
            if dialog.request == request and (dialog.held or dialog.sent is not None):
                kind = "cancelled" if dialog.sent is None else "received"
                dialog.held = False
                self._ledger.set_timer(f"{kind}:{dialog.ask}", _SETTLE)

    def on_timer(self, name: str) -> None:
        kind, _, ask = name.partition(":")
        if kind == "stack_empty":
            for each in self.open_ones():
                if each.stacked:
                    self._left(each)
        if not (dialog := self._find(ask)):
            return
        if kind == "cancelled":
            self._asks.withdraw(ask)
            self._close(dialog)
        elif kind == "evidence":
            self._asks.abandon(ask)
        elif kind == "received" and not dialog.touched and dialog is not self._top():
            # No report covers a dialog that is not on top. But Claude has read our reply, no key
            # could have answered first, and a reply that it ignored would have brought it up.
            self._left(dialog)
        elif kind == "reveal" and self._is_hidden(dialog):
            self._release(dialog)
            self._offer_only_keys(self._asks.live[ask])
            self._ledger.set_timer(f"released:{ask}", _SETTLE)
            self._note_stacked()

    # What we say

    def check_answer(self, ask: Ask, answer: Answer) -> None:
        dialog = self._find(ask.id)
        if not dialog or dialog.held or not dialog.agent_id:
            return
        if answer.reason or answer.text == requests.ALLOW_SESSION or dialog.echo is not None:
            raise CooeeError(
                "this dialog has moved to the terminal, so from here it can only be allowed "
                "once or denied; attach for the rest"
            )

    def advance(self) -> None:
        ledger = self._ledger
        for dialog in self.open_ones():
            ask = self._asks.live.get(dialog.ask)
            if ask and ask.given and dialog.sent is None:
                busy = ledger.ordered(f"answer:{ask.id}") or ledger.facts.obstacle == "typing"
                if not busy and not ledger.has_timer(f"cancelled:{ask.id}"):
                    self._deliver(dialog, ask, ask.given)
            elif self._is_hidden(dialog):
                ledger.set_timer(f"reveal:{dialog.ask}", _SETTLE)

    def on_result(self, ask_id: str, result: Result) -> None:
        dialog, ask = self._find(ask_id), self._asks.live.get(ask_id)
        if not (dialog and ask and ask.given):
            return
        if result.refused is None:
            dialog.sent, dialog.held = requests.allows(ask, ask.given), False
            if ask.given.text == requests.ALLOW_SESSION and _offers_rules(dialog):
                self._process.granted = True
            self._ledger.set_timer(f"evidence:{ask_id}", _EVIDENCE_WAIT)
        elif result.refused in ("screen", "unread"):
            self._asks.reopen(ask_id, "someone is using this dialog at the terminal; attach to it")
        elif result.refused == "unreadable":
            self._asks.reopen(ask_id, "its screen cannot be read; attach to it")
        elif result.refused == "gone":
            self._ledger.set_timer(f"cancelled:{ask_id}", _SETTLE)

    def _deliver(self, dialog: Dialog, ask: Ask, answer: Answer) -> None:
        # A key pressed just now may have answered it, with the report still on its way.
        if dialog.held:
            body = requests.to_reply(ask, answer, dialog.echo, dialog.grants)
            guard = self._ledger.guard(still=True) if dialog.stacked else Guard()
            order = Order(guard=guard, request=dialog.request, body=body)
        elif self._ledger.has_timer("fresh") or self._ledger.has_timer(f"released:{ask.id}"):
            return  # a dialog takes a moment to show, and ignores keys for 0.25 s more
        elif dialog is self._top() and self._is_alone(dialog):
            guard = self._ledger.guard(still=True, screen=_UNTOUCHED_DIALOG)
            order = Order(guard=guard, keys="1" if requests.allows(ask, answer) else "\x1b")
        else:
            self._asks.reopen(
                ask.id, "it is stacked with other dialogs at the terminal; attach to it"
            )
            return
        self._ledger.order(f"answer:{ask.id}", order)

    def _is_alone(self, dialog: Dialog) -> bool:
        """Whether the standing report can only be about `dialog`."""
        others = [each for each in self.open_ones() if each.stacked and each is not dialog]
        message = self._stack.blocked or ""
        return not others or (
            _names(message, dialog) and not any(_names(message, each) for each in others)
        )

    def _is_hidden(self, dialog: Dialog) -> bool:
        """A background subagent shows no dialog while its hook is held, even to a person there."""
        ask = self._asks.live.get(dialog.ask)
        waits = ask is not None and ask.state == "open" and dialog.held and not dialog.stacked
        return waits and bool(dialog.agent_id) and self._ledger.facts.attached > 0

    # Bookkeeping

    def _find(self, ask: str) -> Dialog | None:
        return next((dialog for dialog in self.open_ones() if dialog.ask == ask), None)

    def _note_stacked(self) -> None:
        if (message := self._stack.blocked) is None:
            return
        for dialog in self.open_ones():
            if not dialog.agent_id or (not dialog.held and dialog.sent is None):
                dialog.stacked = True
        if self._top() is None:  # a subagent's in the foreground, which does show
            for dialog in self.open_ones():
                if message == _UNNAMED or _names(message, dialog):
                    dialog.stacked = True
                    break

    def _top(self) -> Dialog | None:
        if (message := self._stack.blocked) is None:
            return None
        stacked = (each for each in self.open_ones() if each.stacked)
        fitting = [each for each in stacked if message == _UNNAMED or _names(message, each)]
        # Of twins, one that we have answered has left already.
        return min(fitting, key=lambda each: each.twin and each.sent is not None, default=None)

    def _left(self, dialog: Dialog) -> None:
        if dialog.sent is None:
            if dialog.touched:
                self._asks.answered_elsewhere(dialog.ask, None)
            self._asks.withdraw(dialog.ask)
        elif dialog.twin and dialog.touched:
            self._asks.abandon(dialog.ask)
        else:
            self._asks.confirm(dialog.ask)
        self._close(dialog)

    def _declined(self, dialog: Dialog) -> None:
        if ask := self._asks.get(dialog.ask):
            label = option_with(ask, "deny") or "No answer"
            self._asks.answered_elsewhere(ask.id, label)

    def _give_up(self, dialog: Dialog) -> None:
        (self._asks.withdraw if dialog.sent is None else self._asks.abandon)(dialog.ask)

    def _release(self, dialog: Dialog) -> None:
        """A reply with no decision: it changes nothing, except that a hidden dialog shows."""
        if dialog.held:
            dialog.held = False
            self._ledger.order("release", Order(request=dialog.request, body="{}"))

    def _offer_only_keys(self, ask: Ask) -> None:
        """See `check_answer`. No option is dropped, since an answer may name one by its number."""
        self._asks.touch(ask)
        first, *rest = ask.questions
        hints = [
            "Only at the terminal, where this dialog now is"
            if option == requests.ALLOW_SESSION
            else hint
            for option, hint in zip(first.options, first.hints, strict=False)
        ]
        ask.questions = [structs.replace(first, hints=hints, only_options=True), *rest]

    def _close(self, dialog: Dialog) -> None:
        self._release(dialog)
        dialog.closed, dialog.echo = True, None
        closed = [each for each in self._stack.dialogs if each.closed]
        if len(closed) > _REMEMBERED and closed[0] is not dialog:
            self._stack.dialogs.remove(closed[0])

    def _forget(self, dialog: Dialog) -> None:
        self._release(dialog)
        self._stack.dialogs.remove(dialog)


def _offers_rules(dialog: Dialog) -> bool:
    """More than a permission mode, which a resume restores."""
    return any(each.get("type") != "setMode" for each in dialog.grants)


def _names(message: str, dialog: Dialog) -> bool:
    """Reports read "approve Bash: ls", "approve plan" or "answer: Which one? (A · B)"."""
    head, _, rest = message.partition(": ")
    if head == "answer":
        starts = (" ".join(each.split())[:60] for each in dialog.subjects)
        return dialog.tool == requests.QUESTION_TOOL and any(map(rest.startswith, starts))
    if not head.startswith("approve "):
        return False
    if rest and dialog.subjects[0]:
        return rest.split() == dialog.subjects[0].split()
    words = head.casefold().split()[1:]
    return any(word in dialog.tool.casefold() for word in words)
