"""The command that waits for sessions."""

from __future__ import annotations

from cooee.cli.output import print_json, warn
from cooee.cli.parsing import Arguments, Parser
from cooee.client.api import Client
from cooee.core.errors import TIMED_OUT, CooeeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from cooee.cli.parsing import Action
    from cooee.core.records import Session

_STATES = "waiting", "working", "done", "failed", "idle", "stopped", "unknown"


def wait(parser: Parser) -> Action:
    parser.epilog = (
        "Prints the state; for several sessions, the id, state and name of each. With no --for it "
        "fails if the turn failed for good or was interrupted, and a plain program's is over when "
        "it exits. With --for it fails if the session ends in another state."
    )
    parser.intermixed = True
    parser.add_argument("sessions", nargs="+", metavar="S", help="a session's id or name")
    parser.add_argument("--for", dest="states", metavar="STATE[,STATE]", help=", ".join(_STATES))
    parser.add_argument("--any", action="store_true", help="only until the first of them")
    parser.add_argument("--jobs", action="store_true", help="and until no job is running")
    parser.timeout()
    parser.json()

    def action(args: Arguments) -> int:
        states = [] if args.states is None else [each.strip() for each in args.states.split(",")]
        for state in set(states) - set(_STATES):
            parser.error(f"no state {state!r}; choose from {', '.join(_STATES)}")
        client = Client()

        def wait_for(session: str) -> Session:
            return client.wait(session, *states, jobs=args.jobs, timeout=args.timeout)

        if len(args.sessions) > 1 or args.any:
            ids = list(dict.fromkeys(client.session(each)["id"] for each in args.sessions))
            return _report(_as_they_end(wait_for, ids), args)
        session = wait_for(args.sessions[0])
        if args.json:
            print_json(session)
        else:
            print(session["state"])
        return 0

    return action


def _as_they_end(
    wait_for: Callable[[str], Session], sessions: list[str]
) -> Iterator[Session | CooeeError]:
    """A call for each, since they may be on different machines. None holds up our exit."""
    import threading
    from queue import SimpleQueue

    ends: SimpleQueue[Session | Exception] = SimpleQueue()

    def run(session: str) -> None:
        try:
            ends.put(wait_for(session))
        except Exception as error:  # noqa: BLE001 (the main thread gets it)
            ends.put(error)

    for session in sessions:
        threading.Thread(target=run, args=[session], daemon=True).start()
    for _ in sessions:
        if isinstance(end := ends.get(), Exception) and not isinstance(end, CooeeError):
            raise end
        yield end


def _report(ends: Iterator[Session | CooeeError], args: Arguments) -> int:
    reached, status = [], 0
    for end in ends:
        if isinstance(end, CooeeError):
            warn(str(end))
            own = 3 if end.code == TIMED_OUT else 1
        else:
            reached.append(end)
            own = 0
            if not args.json:
                print(f"{end['id']}  {end['state']:<7}  {end['name']}", flush=True)
        status = max(status, own)
        # A turn that has failed is over. A session that has ended in another state is no match.
        if args.any and (own == 0 or (own == 1 and args.states is None)):
            status = own
            break
    if args.json:
        print_json(reached)
    return status
