"""Textual's terminal driver, made safe to pause."""

import asyncio
import signal
from typing import Any

from textual.drivers.linux_driver import LinuxDriver


class Driver(LinuxDriver):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Textual's own handlers run in the middle of whatever the main thread is doing. One that
        # comes while a frame is written waits for that write's lock for ever.
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTSTP, self._sigtstp_application)
        loop.add_signal_handler(signal.SIGCONT, self._sigcont_application)

    def _sigcont_application(self, *arguments: object) -> None:
        # Textual takes the terminal anew at every SIGCONT. After a SIGSTOP, which gave nothing
        # back, that starts a second reader of keys and leaves the terminal's modes on at exit.
        if self._must_signal_resume:
            super()._sigcont_application(*arguments)
            self._app.refresh(layout=True)  # the screen that it has taken again is blank
