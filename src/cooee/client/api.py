"""The typed client."""

from __future__ import annotations

import os
import time

from cooee.client import connection
from cooee.core.errors import TIMED_OUT, CooeeError
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from cooee.core.records import Answered, Ask, QueuedPrompt, Sent, Session, Started, State, Turn


class Client:
    """Talks to the daemon of `home` (by default COOEE_HOME, or the user's), and starts it if
    need be. Records are dicts, and every failure is a `CooeeError`. Threads may share one."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._paths = Paths(None if home is None else os.fspath(home))

    def call(self, method: str, /, **params: object) -> Any:
        """Any method of the API. Parameters that are None are left out."""
        given = {name: value for name, value in params.items() if value is not None}
        return connection.call(self._paths, method, given)

    def start(
        self,
        command: Sequence[str],
        *,
        cwd: str | os.PathLike[str] = ".",
        name: str | None = None,
        prompt: str | None = None,
        agent: str | None = None,
        env: Mapping[str, str] | None = None,
        worktree: bool = False,
        host: str | None = None,
    ) -> Started:
        """Start a session, by default with this process's folder and environment. On a `host`, it
        gets the login's there."""
        started: Started = self.call(
            "session/start",
            command=list(command),
            cwd=os.fspath(cwd) if host else os.path.abspath(cwd),
            host=host,
            name=name,
            prompt=prompt,
            agent=agent,
            worktree=worktree,
            env=dict(os.environ if env is None else env),
        )
        return started

    def sessions(self, *, all: bool = False) -> list[Session]:
        """Sessions, those that wait first."""
        return list(self.call("session/list", all=all))

    def session(self, session: str) -> Session:
        """One session, by its id, a unique beginning of that, or its name."""
        return self._on_session("get", session)

    def send(
        self,
        session: str,
        text: str,
        *,
        raw: bool = False,
        images: Sequence[str | os.PathLike[str]] = (),
    ) -> Sent:
        """Send a prompt, with the image files that `images` names."""
        sent: Sent = self._send("session/send", session, images, text=text, raw=raw)
        return sent

    def send_and_wait(
        self,
        session: str,
        text: str,
        *,
        images: Sequence[str | os.PathLike[str]] = (),
        timeout: float | None = None,
    ) -> Answered:
        """Send a prompt, and wait for the turn that answers it. Fails unless that completes."""
        sent = self._send("prompt/send", session, images, text=text)
        answered: Answered = self.call(
            "prompt/wait", session=sent["session"], prompt=sent["prompt"], timeout=timeout
        )
        return answered

    def first_answer(self, session: str, *, timeout: float | None = None) -> Answered:
        """The same, for the prompt that the session was started with."""
        answered: Answered = self.call("prompt/wait", session=session, timeout=timeout)
        return answered

    def _send(
        self, method: str, session: str, images: Sequence[str | os.PathLike[str]], **params: object
    ) -> Any:
        ids = None
        if images:
            from cooee.client.images import upload

            session = self.session(session)["id"]  # a name may change between two pieces
            ids = upload(self.call, session, [os.fspath(each) for each in images])
        return self.call(method, session=session, images=ids, **params)

    def wait(
        self, session: str, *states: State, jobs: bool = False, timeout: float | None = None
    ) -> Session:
        """Wait for one of `states`, with no sent prompt outstanding; with `jobs`, no job either.
        With no states, wait until the turn is over, and fail unless it has completed."""
        return self._on_session("wait", session, states=states or None, jobs=jobs, timeout=timeout)

    def turns(self, session: str, *, last: int | None = None, steps: bool = False) -> list[Turn]:
        """The session's turns, oldest first; with `steps`, each with those."""
        return list(self.each_turn(session, last=last, steps=steps))

    def each_turn(
        self, session: str, *, last: int | None = None, steps: bool = False
    ) -> Iterator[Turn]:
        """The same, fetched as they are wanted, so that a long log need not fit in memory."""
        more = {"steps": True} if steps else {}  # an earlier version refuses the word
        page, left = self.call("session/turns", session=session, last=last, **more), last
        while True:
            yield from page["turns"][:left]
            left = None if left is None else left - len(page["turns"])
            if page["after"] is None or (left is not None and left <= 0):
                return
            page = self.call("session/turns", session=page["session"], after=page["after"], **more)

    def peek(self, session: str, *, lines: int | None = None) -> str:
        """The screen as text."""
        return str(self.call("session/peek", session=session, lines=lines)["text"])

    def queue(self, session: str) -> list[QueuedPrompt]:
        """The prompts that the agent has yet to take, in order."""
        return list(self.call("queue/list", session=session))

    def interrupt(self, session: str, *, hold: bool = False) -> Session:
        """End the running turn. With `hold`, queued prompts wait until they are sent."""
        return self._on_session("interrupt", session, hold=hold or None)

    def retry(self, session: str) -> Session:
        """Continue a failed turn now."""
        return self._on_session("retry", session)

    def stop(self, session: str) -> Session:
        """End the process."""
        return self._on_session("stop", session)

    def rename(self, session: str, name: str) -> Session:
        """Give the session another name."""
        return self._on_session("rename", session, name=name)

    def resume(self, session: str) -> Session:
        """Give a session that has no process a new one."""
        return self._on_session("resume", session)

    def remove(self, session: str) -> list[str]:
        """Stop the session and forget it. Gives what was kept of its worktree, and why."""
        return list(self.call("session/remove", session=session)["kept"])

    def asks(self, *, all: bool = False, session: str | None = None) -> list[Ask]:
        """Open asks: next steps last, and oldest first."""
        return list(self.call("ask/list", all=all, session=session))

    def answer(
        self,
        ask: str,
        text: str | None = None,
        *,
        choices: Sequence[int] | None = None,
        answers: Sequence[Sequence[str]] | None = None,
    ) -> Ask:
        """Answer an ask. `choices` count from 1."""
        settled: Ask = self.call("ask/answer", ask=ask, text=text, choices=choices, answers=answers)
        return settled

    def dismiss(self, ask: str) -> None:
        """Drop a next step or a failure, and send nothing."""
        self.call("ask/dismiss", ask=ask)

    def ask(
        self, question: str, options: Sequence[str] = (), *, timeout: float | None = None
    ) -> str:
        """Ask the person, and block until they answer."""
        deadline = None if timeout is None else time.monotonic() + timeout
        ask = self.call("ask/create", question=question, options=list(options), timeout=timeout)
        try:
            left = None if deadline is None else max(0, deadline - time.monotonic())
            ask = self.call("ask/wait", ask=ask["id"], timeout=left)
        except KeyboardInterrupt:
            self.call("ask/close", ask=ask["id"], received=False)
            raise
        received = ask["state"] == "delivering"
        self.call("ask/close", ask=ask["id"], received=received)
        if received:
            return str(ask["answer"])
        if deadline is not None and time.monotonic() >= deadline - 0.5:
            raise CooeeError(f"nobody answered within {timeout:g} s", TIMED_OUT)
        raise CooeeError("the ask was withdrawn before anyone answered")

    def _on_session(self, verb: str, session: str, **params: object) -> Session:
        record: Session = self.call(f"session/{verb}", session=session, **params)
        return record
