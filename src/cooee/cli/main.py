"""The `cooee` command: picks a command from the table, runs it, and turns errors into one line."""

from __future__ import annotations

import gc
import os
import sys
from importlib import import_module

from cooee import __version__, agents
from cooee.cli.output import warn
from cooee.cli.parsing import Parser, UsageError
from cooee.core.errors import TIMED_OUT, CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action

# Each command's module and summary. Only the one that is run gets imported. Its function has the
# command's name, unless another follows a colon.
_BY_TASK = {
    "Start": {
        **{
            name: ("start:agent", f"Start {it.title} here, attached, with its own arguments")
            for name, it in agents.REAL.items()
        },
        "run": ("start", "Start any program in the background, and print the session's id"),
        "adopt": ("adopt", "Continue a conversation that was started outside cooee"),
        "resume": ("sessions", "Start a session that has no process again, as it was"),
        "demo": ("demo", "Try cooee on three scripted agents, with no account"),
    },
    "Look": {
        "ls": ("ls", "List sessions, those that wait first"),
        "status": ("ls", "Print a line of counts for a prompt or status bar; starts nothing"),
        "attach": ("start", "Use a session's terminal as if it ran here"),
        "peek": ("sessions", "Print a session's screen, also after it has ended"),
        "log": ("sessions", "Print a session's turns"),
        "search": ("search", "Find words in every prompt and answer"),
        "usage": ("usage", "Sum tokens and cost, and show plan limits"),
    },
    "Answer": {
        "asks": ("asks", "List what needs you, or show one ask in full"),
        "answer": ("asks", "Answer an ask"),
        "dismiss": ("asks", "Drop a next step or a failure, and send nothing"),
        "rule": ("rule", "Allow a command for every agent in a repository, or revoke that"),
        "retry": ("sessions", "Continue failed turns now"),
    },
    "Steer": {
        "send": ("sessions", "Send a prompt"),
        "queue": ("queue", "List the starts that wait, or a session's prompts, and change them"),
        "interrupt": ("sessions", "End the running turn"),
        "stop": ("sessions", "End a session's process"),
        "job": ("jobs", "List, start, read and stop background jobs"),
        "rename": ("sessions", "Give a session another name"),
        "pin": ("sessions", "Keep a session at the top of the agent view"),
        "unpin": ("sessions", "Stop keeping it there"),
    },
    "Review and merge": {
        "diff": ("review", "Show a session's change: its commits, its files and the patch"),
        "comment": ("review", "Keep notes on a session's change, and send them as one prompt"),
        "path": ("review", "Print a session's folder"),
        "compare": ("groups", "Show the sessions that were given one task, side by side"),
        "keep": ("groups", "Keep one session of a group, and discard the others"),
        "merge": ("merging", "Merge a session's worktree into the branch that it came from"),
        "rm": ("removing", "Stop a session and forget it"),
        "worktrees": ("removing", "List and prune trees and branches that outlived their sessions"),
    },
    "Away from the desk": {
        "web": ("web", "Serve the page for your phone or browser, and pair devices"),
        "notify": ("notify", "Send a test alert to each target"),
        "host": ("host", "Bring in other machines' sessions, over ssh"),
    },
    "In scripts": {
        "wait": ("waiting", "Wait until a turn is over, or a session is in some state"),
        "ask": ("asks", "From a script: ask the person, wait, and print the answer"),
        "events": ("events", "Follow the event stream"),
        "api": ("daemon", "Call any method of the API"),
    },
    "Set up": {
        "setup": ("setup", "Put cooee into an agent or your shell, or start it at login"),
        "completion": (
            "completion",
            "Print a script that has your shell complete cooee's commands",
        ),
        "doctor": ("doctor", "Check the install, the agents, the daemon and alerts"),
        "explain": ("explain", "Show how a shell command or an answer is read"),
        "daemon": ("daemon", "Show, start, stop or restart the daemon; sessions run on"),
        "uninstall": (
            "uninstall",
            "Stop everything and remove what cooee has written, but no work",
        ),
    },
}
COMMANDS = {name: it for group in _BY_TASK.values() for name, it in group.items()}

_OTHER_NAMES = {
    "kill": "stop",
    "list": "ls",
    "ps": "ls",
    "new": "run",
    "start": "run",
    "remove": "rm",
}
# What cooee's own scripts and other machines call. Each release must go on answering them.
_PLUMBING = {
    "wrap": ("plumbing", "Used by `cooee setup shell`"),
    **{
        it.context_command: ("plumbing:context", f"Used by what `cooee setup {name}` installs")
        for name, it in agents.REAL.items()
        if it.context_command
    },
    "complete": ("completion", "Used by `cooee completion`"),
    "bridge": ("bridge", "Used by another machine, over ssh"),
    "bridge-attach": ("bridge", "Used by another machine, over ssh"),
}


def build(name: str) -> tuple[Parser, Action]:
    place, summary = (COMMANDS | _PLUMBING)[name]
    module, _, function = place.partition(":")
    parser = Parser(prog=f"cooee {name}", description=summary + ".", allow_abbrev=False)
    return parser, getattr(
        import_module(f"cooee.cli.{module}"), function or name.replace("-", "_")
    )(parser)


def overview() -> str:
    rows = "\n\n".join(
        "\n".join([task, *(f"  {name:<10} {summary}" for name, (_, summary) in group.items())])
        for task, group in _BY_TASK.items()
    )
    return (
        "cooee keeps coding agents running, and calls you when one needs you.\n\n"
        "usage: cooee [--read-only]   the agent view: all your sessions, and what they need\n"
        f"       cooee COMMAND ...\n\n{rows}\n\n"
        "S is a session's name, or the start of its id. `cooee COMMAND --help` says more."
    )


def _run(argv: list[str]) -> int:
    moved = argv[1] if len(argv) == 2 and argv[0] == "--moved" else None  # from an extension
    if moved or argv in ([], ["--read-only"]):
        if os.isatty(0) and os.isatty(1):
            from cooee.view.launch import open_view

            return open_view(read_only="--read-only" in argv, selected=moved, moved=bool(moved))
        argv = ["ls"]
    name, *rest = ["ls", *argv] if argv == ["--json"] else argv
    if name == "help" and rest and rest[0] in COMMANDS:
        print(build(rest[0])[0].format_help(), end="")
    elif name in ("-h", "--help", "help"):
        print(overview())
    elif name in ("-V", "--version"):
        print(f"cooee {__version__}")
    elif name in COMMANDS or name in _PLUMBING:
        parser, action = build(name)
        return action(parser.read(rest)) or 0
    else:
        from difflib import get_close_matches

        close = (
            [_OTHER_NAMES[name]] if name in _OTHER_NAMES else get_close_matches(name, COMMANDS, 1)
        )
        hint = f"did you mean `cooee {close[0]}`?" if close else "`cooee --help` lists them"
        raise UsageError(f"no command {name[:80]!r}; {hint}")
    return 0


def main() -> int:
    gc.set_threshold(20_000)  # imports make many objects, and no garbage
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except UsageError as error:
        warn(str(error))
        return 2
    except CooeeError as error:
        warn(str(error))
        return 3 if error.code == TIMED_OUT else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except OSError as error:
        warn(f"{error.filename or 'the current folder or terminal'}: {error.strerror}")
        return 1
    finally:
        gc.freeze()  # or the exit would search every module for garbage
    return status
