"""Which processes belong to which session."""

import os
from collections.abc import Mapping

from cooee.core import environment
from cooee.core.model import Process
from cooee.daemon.state.live import SessionBook
from cooee.system import launch, marks, processes


class Census:
    def __init__(self, books: Mapping[str, SessionBook]) -> None:
        self._books = books

    def _roots(self) -> dict[int, SessionBook]:
        """The pid of each holder and keeper, with its session."""
        return {
            root.pid: book
            for book in self._books.values()
            for root in (book.session.holder, *(job.keeper for job in book.ledger.jobs.values()))
            if root
        }

    def ours(self) -> set[int]:
        """A daemon that was started in a session, and all that it starts, is below that holder."""
        return {os.getpid(), *self._roots()}

    def around(self, pid: int) -> SessionBook | None:
        """The session that a process is inside: by descent, else by what it inherited."""
        holders, ancestors = self._roots(), processes.ancestors(pid)
        for ancestor in ancestors:
            if ancestor in holders:
                return holders[ancestor]
        # A program can run before its holder or keeper has told us its pid.
        if starting := [book for book in self._books.values() if _is_starting(book)]:
            for folder in filter(None, map(_folder_served_by, ancestors)):
                for book in starting:
                    if book.id in folder.split(os.sep):
                        return book
        return self._books.get(processes.environment(pid).get(environment.SESSION_VARIABLE, ""))

    def leftovers(self, book: SessionBook) -> list[Process]:
        """All that the session has started, but for the jobs that cooee keeps."""
        holder, kept = book.session.holder, self.ours()
        for job in book.ledger.jobs.values():
            if job.owner == "cooee":
                family = [*processes.marked(marks.JOB, job.id), *filter(None, [job.keeper])]
                kept.update(each.pid for each in processes.families(family))
        below = processes.children(holder) if holder else []
        return processes.families([*below, *processes.marked(marks.SESSION, book.id)], spare=kept)

    def strays(self, book: SessionBook) -> set[Process]:
        """Those that the program has let go of, such as a server that it started with `&`."""
        own = processes.families(filter(None, [book.session.process]))
        return set(self.leftovers(book)) - set(own)


def _is_starting(book: SessionBook) -> bool:
    return not (book.session.ended or book.session.holder) or any(
        job.owner == "cooee" and not job.keeper for job in book.ledger.jobs.values()
    )


def _folder_served_by(pid: int) -> str | None:
    return launch.small_process_folder(processes.arguments(pid))
