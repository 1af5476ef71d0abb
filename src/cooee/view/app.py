"""The agent view's keys, and what they do."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import Any

from rich.theme import Theme
from textual import events
from textual.app import App
from textual.binding import Binding
from textual.widgets import Input

from cooee.client import connection, shell
from cooee.client.attach import attach
from cooee.core.errors import CooeeError
from cooee.core.records import Row, Session
from cooee.core.text import count
from cooee.view import merging, removing
from cooee.view.boxes import SEND_KEYS, Box
from cooee.view.comparing import Compare
from cooee.view.dialogs import Confirm, Help, Rename
from cooee.view.draft import Draft
from cooee.view.driver import Driver
from cooee.view.home import Home
from cooee.view.jobs import Jobs
from cooee.view.new_session import NewSession
from cooee.view.options import Options
from cooee.view.queue import Queue
from cooee.view.requests import Requests
from cooee.view.review import Review
from cooee.view.rows import short_path
from cooee.view.rules import NewRule, RuleList

# Textual turns this on and never off. An agent would read its pixels as columns.
PIXEL_MOUSE_OFF = b"\x1b[?1016l"
_TELL_INPUT_EVERY = 5.0  # so that the phone stays quiet while the person is here
_KEYS = {
    "up,k": "move(-1)",
    "down,j": "move(1)",
    "home": "move(-100000)",
    "end": "move(100000)",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
    "enter": "enter",
    "right": "attach",
    "left": "unzoom",
    "space": "zoom",
    "backspace": "previous_question",
    ",".join(SEND_KEYS): "shortcut",
    **{str(number): f"pick({number})" for number in range(1, 10)},
    "w": "next_waiting",
    "y": "allow",
    "d": "dismiss_step",
    "o": "alone",
    "a": "always",
    "A": "new_rule",
    "R": "rules",
    "n": "new",
    "b": "jobs",
    "v": "review",
    "c": "compare",
    "exclamation_mark": "shell",
    "e": "queue",
    "t": "unfold",
    "slash": "filter",
    "g": "group",
    "r": "rename",
    "p": "pin",
    "i": "interrupt",
    "s": "stop",
    "u": "resume",
    "K,shift+up": "reorder(-1)",
    "J,shift+down": "reorder(1)",
    "x,delete": "remove",
    "m": "merge",
    "f": "ask_agent('mend')",
    "P": "ask_agent('pull_request')",
    "X": "discard",
    "asterisk": "mark",
    "question_mark": "help",
    "tab": "reply",
}
_IN_REVIEW = {"merge", "ask_agent", "jobs"}
_WHILE_TYPING = {"back", "reply", "focus_next", "focus_previous"}


class AgentView(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        # With priority a key acts at once, so those in the same burst go to the box that it opens.
        *(Binding(keys, action, priority=True) for keys, action in _KEYS.items()),
        Binding("escape", "back"),
        Binding("q,ctrl+c", "quit"),
    ]

    def __init__(self, options: Options) -> None:
        super().__init__(driver_class=Driver)
        self.options, look = options, options.look
        self._told_input_at = float("-inf")
        self._new_session = Draft(folder=short_path(options.folder))
        self.register_theme(look.theme())
        self.theme, self.animation_level = "cooee", "none"
        styles = {f"markdown.h{level}": "bold" for level in range(1, 7)}
        styles |= {"markdown.code": look.working, "markdown.code_block": "none"}
        styles |= dict.fromkeys(
            ("markdown.item.bullet", "markdown.item.number", "markdown.block_quote"), look.muted
        )
        self.console.push_theme(Theme(styles))

    def get_default_screen(self) -> Home:
        self.home = Home(self.options, self.write_to_terminal)
        return self.home

    def write_to_terminal(self, text: str) -> None:
        if self._driver:
            self._driver.write(text)

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.Key | events.MouseDown | events.Paste)
        if is_input and (now := time.monotonic()) - self._told_input_at > _TELL_INPUT_EVERY:
            self._told_input_at = now
            self.home.requests.tell("view/input")
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_of_change = isinstance(self.screen, Review) and action in _IN_REVIEW
        is_of_change |= isinstance(self.screen, Compare) and action in {*_IN_REVIEW, "review"}
        if self.screen is not self.home and not is_of_change:
            return action in ("quit", "focus_next", "focus_previous")
        return not isinstance(self.focused, Box | Input) or action in (*_WHILE_TYPING, "quit")

    def _session(self) -> Session | None:
        return self.home.row["session"] if self.home.row else None

    def _session_to_change(self) -> Session | None:
        return self._session() if self.home.requests.may_write() else None

    # Looking

    def action_move(self, step: int) -> None:
        self.home.select(self.home.listing.neighbour(step))

    def action_page(self, step: int) -> None:
        story = self.home.peek.story
        if self.home.peek.display:
            story.scroll_relative(y=step * max(1, story.size.height - 2), animate=False)
        else:
            self.action_move(step * max(1, self.size.height // 3))

    def action_next_waiting(self) -> None:
        waiting, selected = self.home.waiting(), self.home.listing.selected
        if not set(waiting) - {selected}:
            self.home.say("Nothing else is waiting.")
            return
        after = waiting.index(selected) + 1 if selected in waiting else 0
        self.home.select(waiting[after % len(waiting)])

    def action_zoom(self) -> None:
        self.home.zoomed = not self.home.zoomed
        self.home.lay_out()

    def action_unzoom(self) -> None:
        if self.home.zoomed:
            self.action_zoom()

    def action_group(self) -> None:
        self.home.by_repository = not self.home.by_repository
        self.home.show_rows(by_person=True)

    def action_filter(self) -> None:
        self.action_unzoom()
        self.home.filter.display = True
        self.home.set_focus(self.home.filter)

    def action_jobs(self) -> None:
        if (row := self._front().row) and (session := row["session"]):
            self.push_screen(Jobs(session["id"], self.home.requests, self.options.look))

    async def action_review(self) -> None:
        if (row := self._front().row) and row["session"]:
            self.home.requests.seen(key := row["key"])
            review = Review(row, self.options, lambda: self._open_shell(key))
            await self._cover(review, lambda: review.follow(self.home.feed.rows.get(key)))

    async def action_compare(self) -> None:
        if (row := self.home.row) and self.home.group_of(row):
            await self._cover(compare := Compare(self.home, row["key"]), compare.follow)
        else:
            self.home.say("No other session has its task. In n, Space ticks several agents.")

    async def _cover(self, screen: Review | Compare, follow: Callable[[], None]) -> None:
        """While it is in front of the list, it hears of each change of the rows."""
        before, self.home.on_rows = self.home.on_rows, follow
        await self.push_screen(screen, lambda _: setattr(self.home, "on_rows", before))

    def action_shell(self) -> None:
        if (session := self._session_to_change()) and (problem := self._open_shell(session["id"])):
            self.home.complain(problem)

    def _open_shell(self, session: str) -> str | None:
        """What went wrong."""
        problem = None
        with self.suspend():
            os.write(1, PIXEL_MOUSE_OFF)
            try:
                shell.open_in(self.options.paths, session)
            except CooeeError as error:
                problem = str(error)
        self.home.write_title()
        return problem

    def action_unfold(self) -> None:
        self.home.peek.steps.toggle()

    def action_queue(self) -> None:
        if self._session() and (row := self.home.row):
            self.push_screen(Queue(row, self.home.requests, self.options.look))

    def action_help(self) -> None:
        session = self.home.row["session"] if self.home.row else None
        self.push_screen(Help(self.options.look, session["agent"] if session else ""))

    async def action_back(self) -> None:
        home = self.home
        if self.focused is home.peek.box:
            home.leave_box()
        elif home.zoomed:
            self.action_zoom()
        elif home.listing.marked:
            home.mark(None)
        elif home.filter.display:
            home.filter.value, home.filter.display = "", False
            home.leave_box()
        elif home.moved:
            self._attach_to(home.moved)
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        if (
            (session := self.home.looked_at())
            and not self.options.read_only
            and not self.home.trouble
        ):
            await self.home.requests.mention("view/seen", session=session)
        self.exit()

    # Answering

    def _reveal_peek(self) -> bool:
        """Whether it was in sight already. Nothing is answered unseen."""
        if not (shown := self.home.peek.display):
            self.action_zoom()
            self.home.peek.form.hold_off()
        return shown

    def action_pick(self, number: int) -> None:
        if self._reveal_peek():
            self.home.peek.pick(number)

    def action_allow(self) -> None:
        if self._reveal_peek():
            self.home.peek.choose("allow_once")

    def action_shortcut(self) -> None:
        self.home.peek.shortcut()

    def action_previous_question(self) -> None:
        self.home.peek.form.back()
        self.home.peek.redraw()

    def action_reply(self) -> None:
        home = self.home
        if isinstance(self.focused, Box | Input):
            home.leave_box()
        elif home.row and home.requests.may_write():
            self._reveal_peek()
            if home.peek.box.display:
                home.set_focus(home.peek.box)

    def action_always(self) -> None:
        if self._reveal_peek():
            self.home.peek.allow_always()

    def action_new_rule(self) -> None:
        if self._reveal_peek() and (offered := self.home.peek.offered_rule()):
            peek, members = self.home.peek, self.home.peek.form.members
            dialog = NewRule(*offered, self.home.requests, self.options.look)
            self.push_screen(dialog, lambda made: peek.after_answer(members) if made else None)

    def action_rules(self) -> None:
        self.push_screen(RuleList(self.home.requests, self.options.look))

    def action_alone(self) -> None:
        if self._reveal_peek():
            self.home.peek.toggle_alone()

    def action_dismiss_step(self) -> None:
        if self._reveal_peek() and not self.home.peek.choose("deny"):
            self.home.peek.dismiss_step()

    # Attaching

    def action_enter(self) -> None:
        if self.home.peek.form.ticked:
            self.home.peek.pick(0)
        else:
            self.action_attach()

    def action_attach(self) -> None:
        if (session := self._session()) and session["waits"]:
            self.action_resume()
        elif session:
            self._attach_to(session["id"])
        else:
            self._reveal_peek()

    def _attach_to(self, key: str) -> None:
        home = self.home
        home.after_rows = lambda: None
        if key == home.wanted or (key in home.feed.rows and home.feed.rows[key]["starting"]):
            home.say("Attaching as soon as it has started…")
            home.after_rows = lambda: self._attach_to(key)
            return
        home.forget_move()
        read_only, paths = self.options.read_only, self.options.paths
        try:
            target = connection.call(
                paths, "session/attach", {"session": key, "read_only": read_only}
            )
        except CooeeError as error:
            home.complain(str(error))
        else:
            home.select(key if key in home.listing.keys else None)
            with self.suspend(), contextlib.suppress(OSError):  # no terminal
                os.write(1, PIXEL_MOUSE_OFF)
                try:
                    attach(paths, target, read_only, home.feed.alerts)
                except CooeeError as error:
                    home.complain(str(error))
            home.write_title()
        home.lay_out()

    # Changing

    async def action_new(self) -> None:
        def started(session: str | None) -> None:
            if session:
                self._new_session.task, self.home.moved = "", None
                self.home.wanted, self.home.filter.value = session, ""
                self.home.show_rows()

        if self.home.requests.may_write():
            options = self.options
            await self.push_screen(
                NewSession(options.agents, self._new_session, self.home.requests, options.look),
                started,
            )

    async def action_rename(self) -> None:
        if session := self._session_to_change():

            def rename(name: str | None) -> None:
                if name:
                    self.home.requests.change(
                        "session/rename", {"session": session["id"], "name": name}
                    )

            await self.push_screen(Rename(session["name"], self.options.look), rename)

    def action_pin(self) -> None:
        if session := self._session_to_change():
            self.home.requests.change(
                "session/pin", {"session": session["id"], "pinned": not session["pinned"]}
            )

    def action_interrupt(self) -> None:
        if session := self._session_to_change():
            params = {"session": session["id"], "hold": True}
            self.home.requests.change("session/interrupt", params, self._tell_of_held)

    def _tell_of_held(self, session: dict[str, Any]) -> None:
        if held := session.get("held"):
            self.home.say(f"Holding {count(held, 'queued prompt')}. e opens the queue.")

    def action_resume(self) -> None:
        def act(confirmed: bool | None) -> None:
            if confirmed and session:
                params: dict[str, object] = {"session": session["id"]}
                self.home.requests.change("session/resume", params, self._tell_of_held)

        row, told = self.home.row, "It starts again, with the same flags and folder."
        if row and "resume" in row["actions"] and (session := self._session_to_change()):
            self.push_screen(Confirm("Resume", session["name"], told, self.options.look), act)
        elif row and "start" in row["actions"] and (session := self._session_to_change()):
            told = f"It begins now, though it is queued: {row['summary']}."
            self.push_screen(Confirm("Start", session["name"], told, self.options.look), act)

    def action_reorder(self, by: int) -> None:
        if (session := self._session_to_change()) and session["waits"]:
            self.home.requests.change("queue/move", {"session": session["id"], "by": by})

    def action_mark(self) -> None:
        if self.home.listing.display and (session := self._session_to_change()):
            self.home.mark(session["id"])
            self.action_move(1)

    def _sessions_to_change(self) -> list[Session]:
        """Those that are marked, or else the one that is selected."""
        listing, rows = self.home.listing, self.home.feed.rows
        marked = (rows[key]["session"] for key in listing.keys if key in listing.marked)
        return list(filter(None, marked if listing.marked else [self._session_to_change()]))

    def action_stop(self) -> None:
        if sessions := self._sessions_to_change():
            one = "Its process ends. It stays in the list."
            several = "Their processes end. They stay in the list."
            removing.ask(self.home, "Stop", sessions, several if sessions[1:] else one)

    def action_remove(self) -> None:
        if sessions := self._sessions_to_change():
            one = "Its process ends, and cooee forgets its turns."
            several = "Their processes end, and cooee forgets their turns."
            removing.ask(self.home, "Remove", sessions, several if sessions[1:] else one)

    def _front(self) -> Home | Review | Compare:
        over = (it for it in reversed(self.screen_stack) if isinstance(it, Review | Compare))
        return next(over, self.home)

    def _row_to_land(self) -> Row | None:
        front = self._front()
        return (
            front.row if front.row and front.row["session"] and front.requests.may_write() else None
        )

    def action_merge(self) -> None:
        def tell() -> Requests:
            return self._front().requests

        tree = front.shown_tree if isinstance(front := self._front(), Review) else None
        if (row := self._row_to_land()) and (tree or not isinstance(front, Review)):
            work = merging.merge(self, tell, row, tree, self.options.look)
            self.run_worker(work, group="merge", exclusive=True)

    def action_ask_agent(self, what: str) -> None:
        if row := self._row_to_land():
            requests = self._front().requests
            requests.change(f"session/{what}", {"session": row["key"]}, requests.tell_sent)

    def action_discard(self) -> None:
        if sessions := self._sessions_to_change():
            self.run_worker(removing.ask_to_discard(self.home, sessions))
