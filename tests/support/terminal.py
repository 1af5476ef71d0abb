"""A person's terminal: a real PTY, with a screen that answers queries."""

import os
import select
import subprocess
import sys
import termios
import threading

from cooee.holder import ghostty
from cooee.holder.screen import Screen
from cooee.system.library import library_path
from cooee.system.terminal import set_size
from tests.support import waiting
from tests.support.waiting import WAIT

LIBRARY = ghostty.load(library_path())
_ON_TERMINAL = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


def screen(data=b"", columns=20, rows=5):
    made = Screen(LIBRARY, columns, rows)
    made.feed(data)
    return made


class Terminal:
    def __init__(self, argv, env, cwd, size=(100, 30), before=b"", withheld=None):
        self.screen = screen(before, *size)
        self.received = bytearray()
        self.withheld = withheld  # a bytearray takes the replies, for the test to type
        self.reading = threading.Event()
        self.reading.set()
        self._changed = threading.Condition()
        self._master, self._slave = os.openpty()
        self._closing, self._close = os.pipe()
        set_size(self._master, *size)
        self.modes_before = self.modes()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self._slave)
        argv = [sys.executable, "-I", "-S", "-c", _ON_TERMINAL, *map(str, argv)]
        self.process = subprocess.Popen(argv, env=env, cwd=cwd, **ends)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while self._closing not in select.select([self._master, self._closing], [], [])[0]:
            self.reading.wait()
            with self._changed:
                data = os.read(self._master, 65536)
                self.received += data
                self.screen.feed(data)
                replies = bytes(self.screen.replies)
                self.screen.replies.clear()
                if self.withheld is not None:
                    self.withheld += replies
                    replies = b""
                self._changed.notify_all()
            if replies:
                os.write(self._master, replies)

    def modes(self):
        return termios.tcgetattr(self._slave)

    def text(self, scrollback=False):
        with self._changed:
            return self.screen.text(scrollback)

    def type(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self._master, data) :]

    def holds_input(self):
        """For a program that reads none yet. A PTY takes a while to pass on what was typed."""
        assert select.select([self._slave], [], [], WAIT)[0]

    def resize(self, columns, rows):
        with self._changed:
            self.screen.resize(columns, rows)
            set_size(self._master, columns, rows)

    def until(self, condition):
        with self._changed:
            met = waiting.until(condition, self._changed.wait)
            assert met, f"it never came; the terminal shows:\n{self.screen.text(False)}"
            return met

    def shows(self, text):
        self.until(lambda: text in self.screen.text(False))

    def shows_once_awake(self, text):
        """On the agent's own screen, and not the one that is kept for its wake."""

        def is_shown():
            shown = self.screen.text(False)
            return b"waking it" in self.received and "waking it" not in shown and text in shown

        self.until(is_shown)

    def exit_status(self):
        """Returns once all that the program wrote is on the screen."""
        status = self.process.wait(WAIT)
        os.write(self._slave, mark := b"\x1b]9999;%d\x07" % len(self.received))
        self.until(lambda: mark in self.received)
        return status

    def close(self):
        if self._reader.is_alive():
            self.process.kill()
            self.process.wait()
            os.write(self._close, b".")
            self.reading.set()
            self._reader.join()
            for fd in (self._master, self._slave, self._closing, self._close):
                os.close(fd)
