"""How a review's commits, files, lines and notes are drawn."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from cooee.core.display import changes as words
from cooee.core.records import ChangedFile, Diff, Note, PatchLine
from cooee.core.text import count, one_line, visible
from cooee.view.look import Look
from cooee.view.review_lines import Item

_COMMITS = 5  # above the files. The rest come after them


def size(it: ChangedFile | Diff, look: Look) -> Text:
    parts = (it["added"], "+", look.good), (it["removed"], "−", look.bad)
    return Text(" ").join(Text(f"{sign}{number}", style) for number, sign, style in parts if number)


def overview(diff: Diff, is_merged: bool, width: int, look: Look) -> list[Item]:
    items = [Item(Text(each, look.attention)) for each in words.cautions(diff)]
    if diff["uncommitted"] and not is_merged:
        told = "Some of it is not committed" if diff["commits"] else "Not committed"
        items.append(Item(Text(told, look.muted), Text(" " * 8 * bool(diff["commits"]))))
    commits = [
        Item(Text(one_line(each["subject"])), Text(f"{one_line(each['id'][:7])} ", look.muted))
        for each in diff["commits"]
    ]
    items += commits[:_COMMITS]
    items += [Item(Text())] if items else []
    items += [_file(file, diff["notes"], width, look) for file in diff["files"]]
    if diff["more_files"]:
        more = f"And {diff['more_files']} more, which `cooee diff` into a pipe has"
        items.append(Item(Text(more, look.muted)))
    if not diff["files"]:
        items.append(Item(Text(words.summary(diff), look.muted)))
    if diff["notes"]:
        items += [Item(Text()), *(note(each, look, placed=True) for each in diff["notes"])]
    if earlier := commits[_COMMITS:]:
        items += [Item(Text()), Item(Text("Earlier commits", look.muted)), *earlier]
    return items + [Item(Text("…", look.muted))] * diff["more_commits"]


def _file(file: ChangedFile, notes: list[Note], width: int, look: Look) -> Item:
    noted = sum(each["path"] == file["path"] for each in notes)
    parts = (
        Text(count(noted, "note") if noted else "", look.accent),
        Text(words.facts(file), look.muted),
        size(file, look),
    )
    facts = Text("  ").join(filter(None, parts))
    name, room = words.name(file), max(8, width - facts.cell_len - 8)
    if cell_len(name) > room:  # the end of a path says the most
        name = name[-room:]
        while cell_len(name) >= room:
            name = name[1:]
        name = "…" + name
    body = Text(name + " " * (room + 2 - cell_len(name)))
    body.stylize(look.muted, 0, len(name) if file["seen"] else name.rfind("/") + 1)
    letter = words.LETTERS.get(file["status"], "M")
    gutter = Text.assemble(("✓ " if file["seen"] else "  ", look.good), (f"{letter} ", look.muted))
    return Item(body + facts, gutter, file=file)


def note(it: Note, look: Look, placed: bool = False, indent: int = 2) -> Item:
    place = f"{words.place(it)}  " if placed or it["last_line"] > it["line"] else ""
    body = Text.assemble((place, look.muted), (visible(it["text"]).expandtabs(4), look.accent))
    return Item(body, Text(" " * indent + "✎ ", look.accent), note=it)


def line(it: PatchLine, digits: int, look: Look) -> Item:
    colour, back, strong = {"+": look.added, "-": look.removed}.get(it["sign"], ("", "", ""))
    tokens = {
        "keyword": look.accent,
        "string": look.attention,
        "comment": look.muted,
        "number": look.working,
        "name": look.working,
    }
    body = Text()
    for span in it["spans"]:
        # With no background to tell them apart, a changed line has its sign's colour.
        style = colour if colour and not back else tokens.get(span["token"], "")
        style = look.muted if it["sign"] == "@" else style
        body.append(visible(span["text"]), f"{style} {strong * span['changed']}".strip())
    body.expand_tabs(4)
    number, sign = it["new"] or it["old"] or "", it["sign"] if colour else " "
    return Item(body, Text(f"{number:>{digits}} {sign} ", colour or look.muted), back, line=it)


def with_notes(
    file: ChangedFile, lines: list[Item], notes: list[Note], look: Look
) -> Iterator[Item]:
    """Each note under its last line, or at the top if that line is not here as it was."""
    under: dict[tuple[bool, int], list[Note]] = {}
    shown = {_number(each.line) for each in lines if each.line}
    for each in notes:
        if each["path"] == file["path"]:
            at = each["removed"], each["last_line"]
            content = file["old"] if each["removed"] else file["new"]
            if each["line"] and each["content"] == content and at in shown:
                under.setdefault(at, []).append(each)
            else:
                yield note(each, look, placed=True)
    for item in lines:
        yield item
        for each in under.get(_number(item.line), ()) if item.line else ():
            yield note(each, look, indent=item.gutter.cell_len - 2)


def _number(it: PatchLine) -> tuple[bool, int]:
    return it["sign"] == "-", it["new"] or it["old"]
