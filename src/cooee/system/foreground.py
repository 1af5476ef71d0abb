"""Who would read what is typed at a session's terminal."""

import glob
import os
import re

from cooee.core.terminal import interactive_programs
from cooee.system.processes import arguments, descendants

# Where Linux parks a thread that waits for a timer, a child, a pipe or a signal.
_WAITS_ELSEWHERE = re.compile(
    r"nanosleep|do_wait\b|kernel_wait|pipe_|sigsuspend|pause|sigtimedwait"
)


def _in_group(pid: int, group: int) -> bool:
    try:
        return os.getpgid(pid) == group
    except OSError:
        return False


def _may_read(pid: int) -> bool:
    """False only where the system shows that every thread waits for something else."""
    try:
        places = []
        for path in glob.glob(f"/proc/{pid}/task/*/wchan"):
            with open(path) as file:
                places.append(file.read())
    except OSError:
        return True
    return not places or not all(map(_WAITS_ELSEWHERE.search, places))


def at_shell_prompt(group: int) -> bool:
    return group > 0 and interactive_programs.is_interactive(arguments(group))


def inspect(leader: int, group: int) -> tuple[str | None, bool]:
    """Why text typed for `group`, in the session that `leader` runs, could become a command; and
    whether any shell at all runs there."""
    everyone = {
        pid: arguments(pid) for pid in (leader, *(each.pid for each in descendants(leader)))
    }
    return _danger(everyone, group), any(
        interactive_programs.is_shell(argv) for argv in everyone.values()
    )


def _danger(everyone: dict[int, list[str]], group: int) -> str | None:
    members = [pid for pid in everyone if _in_group(pid, group)]
    for pid in (*members, *(each.pid for member in members for each in descendants(member))):
        argv = everyone.get(pid, [])
        if interactive_programs.is_interactive(argv) or (
            pid in members and interactive_programs.is_relay(argv)
        ):
            return f"{os.path.basename(argv[0])} has the terminal, and could run the answer"
    if any(map(interactive_programs.is_interactive, everyone.values())) and not any(
        map(_may_read, members)
    ):
        return "the program is not reading, so the shell behind it would get the answer"
    return None
