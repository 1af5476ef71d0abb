"""`cooee events`."""

from __future__ import annotations

import json
import time

from cooee.cli.parsing import Arguments, Parser
from cooee.client import events as wire
from cooee.core.text import visible
from cooee.system.paths import Paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action


def events(parser: Parser) -> Action:
    parser.add_argument(
        "--socket", metavar="PATH", help="read any socket that speaks the wire, until it closes"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")

    def action(args: Arguments) -> None:
        for frame in (
            wire.follow_socket(args.socket) if args.socket else wire.follow_daemon(Paths())
        ):
            record = wire.to_json(frame)
            print(json.dumps(record) if args.json else _line(record), flush=True)

    return action


def _line(record: dict[str, object]) -> str:
    name, terminal = record.pop("event"), record.pop("terminal")
    if host := record.pop("host", None):
        terminal = f"{host}/{terminal}"
    fields = " ".join(
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in record.items()
        if value is not None
    )
    return visible(f"{time.strftime('%H:%M:%S')} {terminal or '-':>3} {name} {fields}".rstrip())
