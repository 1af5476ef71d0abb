"""Open asks that have the same `cause` are one card. Each still gets an answer of its own, in its
own agent's words. `web/page/inbox/groups.js` has the same rules."""

from __future__ import annotations

from cooee.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from cooee.core.records import Ask, Question

# For an effect that the members have different labels for.
EFFECTS = {"allow_once": "Allow once", "allow_lasting": "Allow from now on", "deny": "Deny"}
_TOOK = {"answered": "Answered", "delivering": "Queued", "withdrawn": "Dismissed"}


def cause_of(ask: Ask) -> str | None:
    """None if it stands alone. What is not shown whole is not approved along with another."""
    is_whole = ask["kind"] == "failure" or not ask["shortened"]
    is_simple = len(ask["questions"]) == 1 and ask["kind"] != "screen"
    return ask["cause"] if ask["state"] == "open" and is_whole and is_simple else None


def gather(asks: Iterable[Ask]) -> list[list[Ask]]:
    """Each card's members. A card stands where its first member did."""
    cards: dict[object, list[Ask]] = {}
    for ask in asks:
        cards.setdefault(cause_of(ask) or (ask["id"],), []).append(ask)
    return list(cards.values())


def others(ask: Ask, among: Iterable[Ask]) -> list[Ask]:
    if not (cause := cause_of(ask)):
        return []
    return [each for each in among if cause_of(each) == cause and each["id"] != ask["id"]]


def effects_of(ask: Ask) -> dict[str, str]:
    """The option that stands for each effect."""
    found: dict[str, str] = {}
    for option, effect in zip(ask["options"], ask["effects"], strict=True):
        if effect:
            found.setdefault(effect, option)
    return found


def choices(members: Sequence[Ask]) -> dict[str, list[str]]:
    """What the card offers, each with every member's own label for it."""
    first, effects = members[0], list(map(effects_of, members))
    if len(members) == 1 or not any(effects):
        common = (it for it in first["options"] if all(it in each["options"] for each in members))
        return {label: [label] * len(members) for label in common}
    offered = {}
    for effect, usual in EFFECTS.items():
        if all(effect in each for each in effects):
            labels = [each[effect] for each in effects]
            offered[labels[0] if len(set(labels)) == 1 else usual] = labels
    return offered


def as_one(members: Sequence[Ask]) -> Ask:
    """The first member, with the card's options in place of its own."""
    if len(members) == 1:
        return members[0]
    offered = choices(members)
    question: Question = {
        **members[0]["questions"][0],
        "options": list(offered),
        "hints": [hint(members, labels) for labels in offered.values()],
    }
    first = members[0]
    effects = [first["effects"][first["options"].index(labels[0])] for labels in offered.values()]
    return {**first, "options": list(offered), "effects": effects, "questions": [question]}


def hint(members: Sequence[Ask], labels: list[str]) -> str:
    """What a lasting permission grants, and for how long, differs by agent, so each one's words
    are shown."""
    pairs = zip(members, labels, strict=True)
    hints = [ask["questions"][0]["hints"][ask["options"].index(label)] for ask, label in pairs]
    if len(set(labels)) > 1 and effects_of(members[0]).get("allow_lasting") == labels[0]:
        whole = (f"{label}: {it}" if it else label for label, it in zip(labels, hints, strict=True))
        return " / ".join(dict.fromkeys(whole))
    return " or ".join(dict.fromkeys(filter(None, hints)))


def other_words(members: Sequence[Ask]) -> list[tuple[str, str]]:
    """Who asks, and what, for each question that is not the first member's. It may give a reason
    or a warning, so whatever answers them all has to show it."""
    askers: dict[str, list[str]] = {}
    for ask in members:
        askers.setdefault(ask["question"], []).append(who(ask))
    return [(", ".join(names), question) for question, names in askers.items()][1:]


def who(ask: Ask) -> str:
    return one_line(ask["session_name"] or "a script")


def report(outcomes: Sequence[tuple[str, str | Ask]]) -> tuple[bool, str]:
    """Whether every member took the answer, and a line that says what happened. Each name comes
    with its ask as that now is, or with why it was refused."""
    names: dict[str, list[str]] = {}
    refusals = [f"{name}: {it}" for name, it in outcomes if isinstance(it, str)]
    for name, it in outcomes:
        if not isinstance(it, str):
            names.setdefault(_TOOK.get(it["state"], "Sent, not confirmed,"), []).append(name)
    if not refusals and len(names) == 1:
        return True, f"{next(iter(names))} for all {len(outcomes)}"
    told = [f"{verb} for {len(them)} of {len(outcomes)}" for verb, them in names.items()]
    return not refusals, ". ".join([*told, *refusals])
