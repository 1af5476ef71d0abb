"""`cooee usage`."""

from __future__ import annotations

import os

from cooee.cli.output import BOLD, DIM, YELLOW, columns, pad, print_json, style, warn, width
from cooee.cli.parsing import Arguments, Parser, positive
from cooee.client.api import Client
from cooee.core.display import usage as words
from cooee.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action
    from cooee.core.records import UsageReport, UsageSum

_FIGURES = 30  # cells


def usage(parser: Parser) -> Action:
    parser.add_argument("session", nargs="?", metavar="S", help="only this session, since it began")
    parser.add_argument(
        "--days", type=positive, metavar="N", help="how many, counting today (default: 7)"
    )
    parser.json()

    def run(args: Arguments) -> None:
        if args.session and args.days:
            parser.error("a session's usage is not kept by the day; leave out S or --days")
        (_print_session if args.session else _print_sums)(args)

    return run


def _print_session(args: Arguments) -> None:
    session = Client().session(args.session)
    if args.json:
        print_json({key: dict(session)[key] for key in ("model", "usage", "limits")})
    else:
        print(" · ".join(words.figures(session)) or "It has reported no usage.")


def _print_sums(args: Arguments) -> None:
    days = args.days or 7
    report: UsageReport = Client().call("usage/get", days=days)
    for warning in report["warnings"]:
        warn(warning)
    if args.json:
        print_json(report)
        return
    period = "today" if days == 1 else f"in the last {count(days, 'day')}"
    parts = _tables(report["sums"]) or [[f"No agent has reported usage {period}."]]
    limits = [
        style(words.limit_words(each), YELLOW if each["used_percent"] >= words.NEAR else "")
        for each in report["limits"]
    ]
    print("\n\n".join("\n".join(lines) for lines in (*parts, limits) if lines))


def _tables(sums: list[UsageSum]) -> list[list[str]]:
    if not sums:
        return []
    tables: dict[str, dict[str, list[UsageSum]]] = {"DAY": {}, "AGENT": {}, "REPOSITORY": {}}
    for each in sums:
        names = each["day"], each["agent"], _repository(each)
        for table, name in zip(tables.values(), names, strict=True):
            table.setdefault(name, []).append(each)
    widest = max(width(name) for title, table in tables.items() for name in (title, *table))
    room = min(widest, max(10, columns() - _FIGURES))
    parts = []
    for title, table in tables.items():
        rows = list(table.items())
        if title != "DAY":
            rows.sort(key=lambda row: -sum(each["input_tokens"] for each in row[1]))
        heading = style(f"{pad(title, room)}{'INPUT':>9}{'OUTPUT':>9}{'COST':>11}", DIM)
        parts.append([heading, *(_line(name, among, room) for name, among in rows)])
    parts[0].append(style(_line("Total", sums, room), BOLD))
    if _is_partial(sums):
        parts.append([style("+ leaves out agents that report no cost", DIM)])
    return parts


def _repository(it: UsageSum) -> str:
    path, home = it["repository"] or "(none)", os.path.expanduser("~/")
    if it["host"]:
        return one_line(f"{it['host']}:{path}")
    return one_line("~/" + path.removeprefix(home) if path.startswith(home) else path)


def _is_partial(sums: list[UsageSum]) -> bool:
    return len({each["cost_usd"] is None for each in sums}) > 1


def _line(name: str, sums: list[UsageSum], room: int) -> str:
    """A long name loses its beginning, since paths differ at their end."""
    given, made = (sum(it["input_tokens"] for it in sums), sum(it["output_tokens"] for it in sums))
    costs = [each["cost_usd"] for each in sums if each["cost_usd"] is not None]
    cost = words.dollars(sum(costs)) if costs else "-"
    figures = f"{words.tokens(given):>9}{words.tokens(made):>9}{cost:>11}"
    return pad(pad(name[::-1], room).rstrip()[::-1], room) + figures + "+" * _is_partial(sums)
