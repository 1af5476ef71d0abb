import os
import signal

import pytest

from cooee import CooeeError
from tests.support.groups import PRESETS, repository
from tests.support.waiting import WAIT

pytestmark = pytest.mark.slow


def test_one_task_goes_to_several_and_one_is_kept(cooee):
    git = repository(cooee)
    cooee.configure(PRESETS + "worktree.check = 'grep -q short a'")
    three = "--preset", "short", "--preset", "long", "--preset", "long"
    ids = cooee("run", *three, "--name", "fix a").split()
    for each in ids:
        cooee.client.wait(each, "done", jobs=True)
    cooee.kill_daemon()
    sessions = [it["session"] for it in cooee.client.call("group/compare", session=ids[1])]
    assert [it["name"] for it in sessions] == ["short: fix a", "long 1: fix a", "long 2: fix a"]
    assert [it["worktree"]["overlaps"] for it in sessions] == [[]] * 3
    lines = [" ".join(line.split()) for line in cooee("compare", ids[0]).splitlines()]
    assert {"short long 1 long 2", "lines +1 −1 +3 −1 +3 −1"} < set(lines)
    assert "check passed failed failed" in lines

    cooee.shows(cooee.sh(f"cooee keep {ids[0]}  --yes; cat"), "inside a session cannot discard")
    dropped = cooee.json("keep", ids[0])
    assert [it["session"] for it in dropped] == ids[1:]
    assert git("show", f"{dropped[0]['ref']}:a") == "1\n2\n3\n"
    assert len(git("branch").splitlines()) == 2
    assert "in no group" in cooee.fails("compare", ids[0])


def test_a_slip_starts_none_and_a_later_failure_leaves_the_others(cooee):
    repository(cooee)
    cooee.configure(PRESETS + "presets.gone = ['nowhere']\nworktree.setup = 'pwd | grep -v long-'")
    where = {"cwd": str(cooee.project), "env": cooee.env}
    cooee.start_daemon()
    for presets, words in (
        (["short", "lng"], "no preset 'lng'"),
        (["short", "gone"], "no command 'nowhere'"),
        (["short"] * 9, "at most 8"),
    ):
        with pytest.raises(CooeeError, match=words):
            cooee.client.call("group/start", presets=presets, **where)
    assert not cooee.client.sessions()
    done = cooee.run("run", "--preset", "short", "--preset", "long")
    assert done.returncode == 1 and "'long' did not start: no worktree was made" in done.stderr
    assert [it["id"] for it in cooee.client.sessions()] == done.stdout.split()


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("--preset short --preset long", ["long", "short"]),
        ("--preset long --branch dev --name long", ["long"]),
    ],
)
def test_a_daemon_killed_in_a_set_up_starts_each_once(cooee, options, names):
    git = repository(cooee)
    git("branch", "dev")
    os.mkfifo(reached := cooee.project / "reached")
    once = (
        f"case $PWD in */long-*) [ ! -p {reached} ] || {{ echo $$ > {reached}; sleep 60; }}; esac"
    )
    cooee.configure(f"{PRESETS}worktree.setup = '{once}'")
    command = cooee.background("run", *options.split())
    set_up = int(reached.read_text())
    reached.unlink()
    cooee.kill_daemon()
    os.killpg(set_up, signal.SIGKILL)
    assert len(command.communicate(timeout=WAIT)[0].split()) == len(names)
    assert sorted(it["name"] for it in cooee.client.sessions()) == names
    assert len(git("worktree", "list").splitlines()) == len(names) + 1 and git(
        "branch", "-l", "dev"
    )


def test_members_that_wait_for_a_place_are_compared_and_dropped(cooee):
    repository(cooee)
    cooee.configure("max_working = 1\npresets.open = ['cat']")
    first, second = cooee("run", "--preset", "open", "--preset", "open").split()
    assert "state unknown queued" in " ".join(cooee("compare", second).split())
    cooee("keep", first)
    assert [it["id"] for it in cooee.client.sessions()] == [first]


def test_a_preset_that_is_missing_for_a_slip_in_the_settings_names_the_slip(cooee):
    cooee.configure('presets.quick = "sh -c true"')
    assert "presets.quick must be a command as a list" in cooee.fails("run", "--preset", "quick")
