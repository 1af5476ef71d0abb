import pytest

from cooee.view.draft import Draft
from tests.support.groups import PRESETS, repository

pytestmark = pytest.mark.slow


async def test_the_choices_apply_and_their_repository_remembers_them(cooee, view):
    repository(cooee)("branch", "dev")
    async with view(size=(80, 24)) as it:
        await it.press("n", *"Tidy", "ctrl+o")
        await it.shows("↑↓ to choose")
        await it.press("down", "tab", "left", "tab", *"mine", "tab", *"dev", "enter")
        await it.hides("New session")
    session = cooee.client.session("mine")
    assert session["command"][-4:] == ["--model", "quick", "--mode", "plan"]
    assert session["worktree"]["base"] == "dev"

    async with view(size=(80, 24)) as it:
        await it.press("n", *"Again")
        await it.shows("quick, plan · from dev")
        await it.press("enter")
        await it.hides("New session")
        again = cooee.client.session("Again")
        assert (again["command"], again["worktree"]["base"]) == (session["command"], "dev")
        await it.press("n")
        await it.shows("from dev")
        await it.press("tab", "tab", "/")
        await it.hides("quick, plan")


async def test_a_group_is_started_compared_reviewed_and_one_is_kept(cooee, view):
    git = repository(cooee)
    cooee.configure(PRESETS)
    async with view(size=(80, 24)) as it:
        await it.press("n")
        await it.shows("( ) short")
        await it.press("tab", "left", "space", "left", "space")
        await it.shows("2 sessions")
        await it.press("enter")
        await it.shows("2 to review", "c compare")
        await it.press("c")
        await it.shows("+1 −1", "+3 −1", "1 of 2")
        await it.press("right", "v")
        await it.shows("long  1 file")
        await it.press("escape", "K")
        await it.shows("Keep long?", "1 path not committed")
        await it.press("y")
        await it.shows("Kept long, and discarded 1 session")
    assert [each["name"] for each in cooee.client.sessions()] == ["long"]
    assert git("for-each-ref", "refs/cooee/discarded").count("short") == 1


def test_the_last_choices_replace_only_what_was_not_touched():
    claude = {"name": "claude", "tunable": True, "model": "opus", "mode": "plan"}
    launchers = [claude, {**claude, "name": "codex"}]
    draft = Draft("/", agent="claude", tuning={"claude": {"model": "mine", "mode": ""}})
    draft.touched = {"agent", "tuning claude"}
    draft.take({"launchers": launchers, "agent": "codex", "worktree": True, "base": "dev"})
    assert (draft.agent, draft.summary()) == ("claude", "mine · from dev")
    draft.worktree = False
    assert draft.wish()["base"] == ""
