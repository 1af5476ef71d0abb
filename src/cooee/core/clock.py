"""The time, as something that a test can replace."""

from typing import Protocol


class Clock(Protocol):
    """The `time` module is the real one."""

    def time(self) -> float: ...

    def monotonic(self) -> float: ...
