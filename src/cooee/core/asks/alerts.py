"""What a person is told of when they are away, and which buttons are safe to offer with it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal
from urllib.parse import quote

from msgspec import Struct, structs

from cooee.core import records, worktrees
from cooee.core.asks import groups
from cooee.core.text import count, one_line, visible

# What a lock screen shows whole. Nobody may approve what they could not read.
_FITS, _FITTING_LINES = 160, 4
_BODY, _TITLE, _LABEL = 400, 60, 40
CHANGES_TAB = "changes"  # of the page
_BUTTONS = 3
_SAFE_NO = "Not now"
_VERBS = {"permission": "needs permission", "screen": "waits at its terminal", "failure": "failed"}
_ANSWERED_TOGETHER = 20  # by one button, whose token has to name each


class Button(Struct, frozen=True):
    label: str
    option: str  # whole, or `by_effect`
    effect: str | None = None


class Alert(Struct, frozen=True, kw_only=True):
    key: str  # an ask's id, or else "kind:time"
    kind: Literal["ask", "failed", "done", "stalled"]
    title: str
    body: str
    link: str  # a fragment of the page's address
    ask: str = ""  # with commas between, if it stands for several
    cause: str | None = None
    who: str = ""
    question: str = ""
    buttons: tuple[Button, ...] = ()
    paused: bool = False  # an answer is on its way


def standing(row: records.RowFacts, asks: Sequence[records.Ask]) -> Iterator[Alert]:
    """All that is worth an alert in this row now."""
    yield from map(of_ask, asks)
    if session := row["session"]:
        yield from (_of_stall(session, each) for each in session["stalls"])
    if session and row["news"] == "done" and (of_change := _of_change(session)):
        yield of_change
    elif session and (news := row["news"]):
        told = session["note"] if news == "failed" and not session["summary"] else None
        yield Alert(
            key=f"{news}:{session['changed_at']}",
            kind=news,
            title=f"{_cut(session['name'], _TITLE)} {'failed' if news == 'failed' else 'is done'}",
            body=_cut(visible(told or session["summary"]), _BODY),
            link=f"#session={quote(session['id'], safe='')}",
        )


def _of_change(session: records.Session) -> Alert | None:
    """For finished work that waits for review. It opens the change rather than the conversation."""
    tree = session["worktree"]
    if not tree or worktrees.section("done", session["state"], tree) != "review":
        return None
    what = "is unfinished" if tree["status"] == "in_progress" else "is ready for review"
    size = f"{count(tree['files'] or 0, 'file')}, +{tree['added']} −{tree['removed']}"
    warnings = (it["text"] for it in worktrees.marks(tree) if it["tone"] in ("bad", "attention"))
    lines = size, *islice(warnings, 2), visible(session["summary"])
    return Alert(
        key=f"done:{session['changed_at']}",
        kind="done",
        title=f"{_cut(session['name'], _TITLE)} {what}",
        body=_cut("\n".join(filter(None, lines)), _BODY),
        link=f"#session={quote(session['id'], safe='')}&tab={CHANGES_TAB}",
    )


def _of_stall(session: records.Session, stall: records.Stall) -> Alert:
    what = "has stalled" if stall["job"] is None else "has a silent job"
    return Alert(
        key=f"stalled:{stall['since']}",
        kind="stalled",
        title=f"{_cut(session['name'], _TITLE)} {what}",
        body=_cut(visible(stall["job"] or session["summary"]), _BODY),
        link=f"#session={quote(session['id'], safe='')}",
    )


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def of_ask(ask: records.Ask) -> Alert:
    body = visible("\n".join(filter(None, (ask["question"], ask["detail"])))[: 4 * _BODY])
    who = _cut(ask["session_name"] or "A script", _TITLE)
    effects = dict(zip(ask["options"], ask["effects"], strict=True))
    return Alert(
        key=ask["id"],
        kind="ask",
        title=f"{who} {_VERBS.get(ask['kind'], 'asks')}",
        body=_cut(body, _BODY),
        link=f"#ask={quote(ask['id'], safe='')}",
        ask=ask["id"],
        cause=ask["cause"],
        who=who,
        question=_cut(one_line(ask["question"][: 4 * _BODY]), _BODY),
        buttons=tuple(
            Button(_cut(one_line(each), _LABEL), each, effects.get(each))
            for each in _offered(ask, body)
        ),
        paused=ask["state"] != "open",
    )


def together(alerts: Sequence[Alert]) -> Alert:
    """One for all of these, which have the same cause."""
    first, *others = alerts
    if not others:
        return first
    askers: dict[str, list[str]] = {first.question: []}
    for each in others:
        askers.setdefault(each.question, []).append(each.who)
    alike = ", ".join(askers.pop(first.question))
    # Another's words may give a reason or a warning, so no button allows unless they show too.
    told = "\n".join([first.body, *(f"{', '.join(who)}: {it}" for it, who in askers.items())])
    is_shown = not askers or _fits(told)
    buttons = (it for it in _shared(alerts) if is_shown or it.effect in (None, "deny"))
    fits = len(alerts) <= _ANSWERED_TOGETHER
    return structs.replace(
        first,
        title=f"{first.title}, and {len(others)} more",
        body=_cut(told, _BODY) + (alike and f"\nAlso: {_cut(alike, _BODY)}"),
        ask=",".join(each.ask for each in alerts) if fits else first.ask,
        buttons=tuple(buttons) if fits else (),
    )


def _shared(alerts: Sequence[Alert]) -> Iterator[Button]:
    """The buttons that each of them would have had alone."""
    for button in alerts[0].buttons:
        if all(button in each.buttons for each in alerts):
            yield button
        elif (effect := button.effect) and all(
            any(it.effect == effect for it in each.buttons) for each in alerts
        ):
            yield Button(groups.EFFECTS[effect], by_effect(effect), effect)


def by_effect(effect: str) -> str:
    """Stands for each ask's own option with this effect."""
    return f"\0{effect}"


def _fits(body: str) -> bool:
    return len(body) <= _FITS and body.count("\n") < _FITTING_LINES and "\t" not in body


def _offered(ask: records.Ask, body: str) -> list[str]:
    first, *others = ask["questions"]
    if others or first["multiple"] or not (options := first["options"]):
        return []
    if ask["tag"] == "irreversible":  # of an agent's own options, any might approve
        return [_SAFE_NO] if _SAFE_NO in options else []
    fits = _fits(body)
    if ask["kind"] == "permission":
        by_effect = groups.effects_of(ask)
        wanted = ("allow_once", "deny") if fits else ("deny",)
        return [by_effect[effect] for effect in wanted if effect in by_effect]
    if ask["source"] == "extension" and not fits:  # it may be a gate, and any option may approve
        return []
    return [] if ask["shortened"] else options[:_BUTTONS]
