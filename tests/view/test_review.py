import pytest

from tests.support.reviewing import AFTER, Reviewed

pytestmark = pytest.mark.slow


async def test_a_change_is_read_marked_and_commented_on_at_80_columns(cooee, view):
    work = Reviewed(cooee)
    work.git.commit({"app.py": AFTER}, "Spell [b]five", work.folder)
    work.call("session/diff")  # what is drawn first, and then replaced
    work.write({"rows": "".join(f"row {n}\n" for n in range(1, 1101))})
    async with view(size=(80, 24)) as it:
        await it.shows("work")
        await it.press("v")
        await it.shows("2 files", "Spell [b]five", "not committed", "M app.py", "large")
        assert it.app.screen.shown_tree == work.call("session/diff")["tree"]
        await it.press("enter")
        await it.shows('18 +     return "<b>[five]"', "⋯ 14 lines")
        await it.press(*"jjjvjjc", *"snx", "enter")
        await it.shows("✎ app.py:17-18  snx", "send 1 note")
        await it.press("space")
        await it.shows("large. Enter unfolds it")
        await it.press("enter")
        await it.shows("+ row 1")
        assert len(it.app.screen._patch.items) < 500
        await it.press("end")
        await it.shows("+ row 401")
        await it.press("escape", "c", *"ok", "enter")
        await it.shows("✓ M app.py", "The whole change  ok", "send 2 notes")

        work.write({"app.py": AFTER + "later\n"})
        await it.press("s")
        await it.shows("Sent.")
        assert '[five]"\n```\nsnx' in work.prompt() and "change\nok" in work.prompt()
        await it.press("up")
        await it.shows("it has changed")
        assert it.app.screen.shown_tree != work.call("session/diff")["tree"]
        await it.press("r")
        await it.shows("l since your last review")
        await it.press("l")
        await it.shows("1 file since your last review")
        await it.press("escape")
        await it.shows("? keys")


def test_one_key_opens_a_shell_in_its_folder(cooee):
    work, terminal = Reviewed(cooee), cooee.terminal()
    terminal.shows("work")
    terminal.type("!")
    terminal.shows("A shell in")
    terminal.type("touch from-shell; exit\r")
    terminal.shows("? keys")
    terminal.type("v")
    terminal.shows("A from-shell")
    assert (work.folder / "from-shell").exists()
