"""An owner's pending records as of its last commit, so that undoing a change reads nothing."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import TypeVar

from cooee.core.model import Ask, Job, Prompt

T = TypeVar("T", Ask, Prompt, Job)


class Committed(dict[str, T]):
    """By id, oldest first. Each is a shallow copy that nobody changes, so it shares its texts with
    the ledger's record, and a reader can tell by its identity that it is the same as before."""

    def __init__(self, records: Iterable[T], is_pending: Callable[[T], bool]) -> None:
        self._is_pending: Callable[[T], bool] = is_pending
        self.take(records)

    def take(self, changed: Iterable[T]) -> None:
        for each in changed:
            if self._is_pending(each):
                self[each.id] = copy(each)
            else:
                self.pop(each.id, None)

    def copies(self) -> list[T]:
        return [copy(each) for each in self.values()]
