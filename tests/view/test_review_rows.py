import json
from pathlib import Path

import pytest

from tests.support.repositories import Git

pytestmark = pytest.mark.slow


async def test_rows_warn_and_several_are_removed_or_discarded_together(cooee, view):
    git = Git(cooee.project, cooee.env).init({"a": "one\n"})
    for name, work in (("one", "echo 1 > a"), ("two", "echo 2 > a"), ("idle", ":"), ("nil", ":")):
        started = cooee("run", "--worktree", "--name", name, "--json", "--", "sh", "-c", work)
        tree = Path(cooee.wait(json.loads(started)["id"], "done")["worktree"]["path"])
    git.commit({"b": "x\n"}, cwd=tree)
    git("merge", f"cooee/{tree.name}")
    assert cooee.client.call("worktree/look", session="nil")["worktree"]["status"] == "merged"
    async with view() as it:
        await it.shows("2 to review", "To review  2", "overlaps one", "Overlaps one in a", "merged")
        await it.press("asterisk", "asterisk")
        await it.shows("2 selected", "● one", "● two")
        await it.press("X")
        await it.shows("Discard 2 sessions?", "In a ref for 30 days: 1 path not committed")
        await it.press("y")
        await it.shows("Discarded.")
        assert len(git("for-each-ref", "refs/cooee/").splitlines()) == 2
        await it.press("home", "asterisk", "asterisk", "x")
        await it.shows("Remove 2 sessions?")
        await it.press("y")
        await it.shows("No sessions yet")
    assert git("branch").split() == ["*", "main"]
