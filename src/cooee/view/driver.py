"""Textual's terminal driver, made safe to pause."""

from textual.drivers.linux_driver import LinuxDriver


class Driver(LinuxDriver):
    def _sigcont_application(self, *arguments: object) -> None:
        # Textual takes the terminal anew at every SIGCONT. After a SIGSTOP, which gave nothing
        # back, that starts a second reader of keys and leaves the terminal's modes on at exit.
        if self._must_signal_resume:
            super()._sigcont_application(*arguments)
