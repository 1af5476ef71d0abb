"""The holder's process: puts its parts together, and leaves when the program has."""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import sys
import time

from cooee import __version__
from cooee.holder import FILES, PROTOCOL, QUEUED_FILE, faults
from cooee.holder.faults import contained
from cooee.holder.journal import Journal
from cooee.holder.link import Link
from cooee.holder.loop import Loop
from cooee.holder.mailbox import Mailbox
from cooee.holder.orders import Orders
from cooee.holder.program import Program
from cooee.holder.signals import Signals
from cooee.holder.viewers import Viewers
from cooee.system import orphans, terminal
from cooee.system.launch import wake_daemon_at_exit
from cooee.system.paths import Paths, listen, remove, write_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.holder.link import Message

# Output waits this long for the daemon, so that no bell or title is missed. In a session that is
# started attached it waits for the terminal, which should answer the program's first queries.
_AUDIENCE_WAIT = 3.0
_FAREWELL_WAIT = 2.0


class Holder:
    def __init__(
        self, folder: str, spec: Message, listener: socket.socket, port: socket.socket | None
    ) -> None:
        self._folder, self._spec = folder, spec
        self._shutdown = False
        self._links: list[Link] = []
        self._code: int | None = None
        self._loop = loop = Loop()
        self._watch_signals()
        terminal.adopt_orphans()
        self._journal = journal = Journal(loop, Paths())
        self._program = program = Program(loop, spec)
        self._forks = orphans.watch(folder, program.pid)
        if self._forks:
            loop.watch(self._forks.fileno(), self._forks.look)
        mailbox = Mailbox(loop, journal, port, spec["mailbox"], program.catch_up) if port else None
        self._viewers = Viewers(loop, journal, program, self._on_key)
        self._signals = Signals(loop, journal, program, self._viewers.copy)
        self._orders = Orders(loop, journal, program, mailbox, self._viewers)
        self._listen(listener)

    def run(self) -> None:
        # An error in one of the library's callbacks comes here, and would be printed every time.
        sys.unraisablehook = lambda raised: faults.log(raised.exc_value or RuntimeError())
        self._loop.later(_AUDIENCE_WAIT, self._start_reading)
        while self._code is None or self._program.stream is None:
            self._loop.step()
        self._finish(self._code)

    def _watch_signals(self) -> None:
        self._signal_pipe, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (
            signal.SIGCHLD,
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGINT,
            signal.SIGUSR1,
        ):
            signal.signal(number, lambda *_: None)
        self._loop.watch(self._signal_pipe, self._on_signal)

    def _on_signal(self) -> None:
        numbers = os.read(self._signal_pipe, 256)
        if signal.SIGUSR1 in numbers and not os.path.exists(self._spec["socket"]):
            self._listen_again()
        if self._code is None:
            if signal.SIGTERM in numbers:
                self._shutdown = True
                self._program.stop()
            self._code = terminal.reap(self._program.pid)

    def _listen_again(self) -> None:
        try:
            listener = listen(self._spec["socket"])
        except OSError:  # the daemon asks again
            return
        self._loop.remove(self._listener.fileno())
        self._listener.close()
        self._listen(listener)

    def _listen(self, listener: socket.socket) -> None:
        self._listener = listener
        listener.setblocking(False)
        self._loop.watch(listener.fileno(), self._accept)

    def _start_reading(self) -> None:
        self._loop.cancel(self._start_reading)
        if self._program.stream is None:
            self._program.start_reading(self._output)

    def _output(self, data: bytes) -> None:
        program, viewers = self._program, self._viewers
        for viewer in viewers.all:
            viewer.forward(data)
        program.output_at = time.monotonic()
        program.show(data)
        with contained:
            self._signals.output(data)
        if replies := program.screen.replies:
            viewers.answer(bytes(replies))
            replies.clear()
        for viewer in viewers.all:
            viewer.after_output()
        if wish := self._signals.wish:
            self._signals.wish = ""
            viewers.send_to_view(by_arrow=wish == "left")
        viewers.passed_status = self._signals.reported
        self._orders.poke()

    def _on_key(self, enter: bool) -> None:
        self._orders.poke()
        if enter:
            self._signals.entered()

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except OSError:
            return
        link = Link(self._loop, connection, self._handle, self._lose)
        self._links.append(link)
        pids = {"pid": self._program.pid, "holder_pid": os.getpid()}
        hello = {"type": "hello", "protocol": PROTOCOL, "version": __version__, "revocable": True}
        link.send({**hello, **pids})

    def _lose(self, link: Link) -> None:
        self._links.remove(link)
        self._journal.disconnect(link)
        self._viewers.lose(link)
        while link.fds:
            os.close(link.fds.pop())

    def _handle(self, link: Link, message: Message) -> None:
        op = message["op"]
        if op == "follow":
            self._journal.connect(link, message["after"])
            if self._program.stream:
                self._signals.greet_daemon()
            elif not self._spec["attached"]:
                self._start_reading()
        elif op == "ack":
            self._journal.acknowledge(message["seq"])
        elif op == "order":
            self._program.catch_up()
            self._signals.check_foreground()
            if message["order"].get("must_read"):
                self._signals.forget_status()
            self._orders.run(message["id"], message["order"])
        elif op == "stop":
            self._program.stop()
        elif op == "screen":
            self._program.catch_up()
            link.send(self._peek(message["styled"], message["scrollback"]))
        elif op == "attach":
            self._viewers.attach(link, message, self._signals.title)
            self._start_reading()
        else:
            self._viewers.handle(link, message)

    def _peek(self, styled: bool, scrollback: bool) -> Message:
        with contained:
            screen = self._program.screen
            text = screen.styled_text() if styled else screen.text(scrollback)
            return {"type": "screen", "text": text, "changing": self._signals.dirty}
        return {"type": "error", "message": "the screen cannot be read"}

    def _finish(self, code: int) -> None:
        with contained:
            self._program.catch_up(reads=64)
        if self._forks:
            with contained:
                self._forks.look()
        with contained:
            self._orders.finish()
        with contained:
            self._viewers.end(code)
        self._journal.release()
        self._journal.add("exit", code=code, shutdown=self._shutdown)
        # On a full disk the exit stays here, until there is room or the daemon has stored it.
        while not self._leave_word() and self._journal.entries and os.path.isdir(self._folder):
            self._loop.later(_FAREWELL_WAIT, self._start_reading)
            self._loop.step()
        self._listener.close()
        remove(self._spec["socket"])
        deadline = time.monotonic() + _FAREWELL_WAIT
        for link in self._links:
            link.flush(deadline)
        if not self._shutdown:
            wake_daemon_at_exit(Paths(), dict(os.environ))

    def _leave_word(self) -> bool:
        try:
            for name, scrollback in (("scrollback.txt", True), ("screen.txt", False)):
                text = self._program.last_screen
                with contained:
                    text = text or self._program.screen.text(scrollback)
                write_private(os.path.join(self._folder, name), text.encode())
            _write_exit(
                self._folder, signals=[json.loads(line) for _, line in self._journal.entries]
            )
        except OSError:
            return False
        return True


def _write_exit(folder: str, **fields: object) -> None:
    write_private(
        os.path.join(folder, "exit.json"), json.dumps({"format": FILES, **fields}).encode()
    )


def main(folder: str, *fds: str) -> None:
    """`fds` are the sockets that the daemon bound: ours, and perhaps the mailbox's."""
    if os.fork():  # so that the daemon is not our parent
        os._exit(0)
    # Copied, since the daemon's numbers may be too high for `select`. A copy is not inherited.
    listener, *port = (socket.socket(fileno=os.dup(int(fd))) for fd in fds)
    for fd in fds:
        os.close(int(fd))
    with open(os.path.join(folder, "launch.json"), "rb") as file:
        spec = json.load(file)
    try:
        remove(os.path.join(folder, QUEUED_FILE))
        holder = Holder(folder, spec, listener, port[0] if port else None)
    except OSError as error:
        _write_exit(folder, signals=[], error=str(error))
        remove(spec["socket"])
        return
    for name in ("screen.txt", "scrollback.txt"):  # of the session's last process
        remove(os.path.join(folder, name))
    gc.freeze()
    holder.run()
