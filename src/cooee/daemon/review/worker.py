"""The process that reads and highlights patches: a `Task` on each line in, a page on each line out.

Not a thread, since one regular expression of a lexer can hold the interpreter for seconds.
"""

import contextlib
import signal
import sys
from collections.abc import Iterator

from msgspec import Struct, json

from cooee.core.records import PatchLines

_BUDGET = 1.0  # seconds of CPU for the words, and again for the syntax. What is left stays plain


class Task(Struct):
    patch: str  # a file
    name: str
    start: int
    is_whole: bool  # the patch has every line of the file
    wants_whole: bool


class _OverBudgetError(Exception):
    pass


def _interrupt(*_: object) -> None:
    raise _OverBudgetError


@contextlib.contextmanager
def _budget() -> Iterator[None]:
    signal.signal(signal.SIGVTALRM, _interrupt)
    with contextlib.suppress(_OverBudgetError):
        signal.setitimer(signal.ITIMER_VIRTUAL, _BUDGET)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def read(task: Task) -> PatchLines:
    from cooee.core.display import patches  # only now, since the daemon imports `Task`

    with open(task.patch, "rb") as file:
        if task.is_whole:
            known = list(patches.parse(file))
            wanted = known if task.wants_whole else patches.near_changes(known)
            lines, following = patches.page(wanted, task.start)
        else:
            lines, following = patches.page(patches.parse(file), task.start)
            known = lines
    with _budget():
        patches.mark_words(lines)
    with _budget():
        patches.mark_syntax(known, task.name)
    return {"lines": list(map(patches.as_record, lines)), "next": following}


if __name__ == "__main__":
    for request in sys.stdin.buffer:
        sys.stdout.buffer.write(json.encode(read(json.decode(request, type=Task))) + b"\n")
        sys.stdout.buffer.flush()
