"""A transcript that is huge, and a clock that jumps."""

import os

import psutil

from tests.daemon.test_recovery import asleep, story
from tests.support.model import bash, say

JUMPING = """
import os, time
real = time.time
time.time = lambda: real() + (float(os.readlink({path!r})) if os.path.lexists({path!r}) else 0)
"""


def test_hooks_read_none_of_the_transcript(cooee, claude, model):
    claude.settings(permissions={"allow": ["Bash"]})
    model.on("go again", bash("true"), say("Ran."))
    record = cooee.wait(claude.start("first words"), "done")
    os.truncate(next(claude.home.glob(".claude/projects/*/*.jsonl")), 500 << 20)
    ours = [psutil.Process(pid) for pid in (cooee.daemon_pid(), record["holder_pid"])]
    before = sum(each.io_counters().read_chars for each in ours)
    cooee("send", record["id"], "go again")
    assert cooee.wait(record["id"], "done")["summary"] == "Ran."
    assert sum(each.io_counters().read_chars for each in ours) - before < 5 << 20


def test_a_clock_that_jumps_an_hour_makes_nothing_due_early_or_late(cooee):
    (cooee.project / "sitecustomize.py").write_text(
        JUMPING.format(path=str(jump := cooee.project / "jump"))
    )
    cooee("daemon", "start", env={"PYTHONPATH": str(cooee.project)})
    patient = cooee.wait(story(cooee), "done")
    cooee.configure("hibernate_after_secs = 1")
    for offset in (3600, 0):
        brief = cooee.wait(story(cooee), "done")["id"]
        jump.symlink_to(str(offset)) if offset else jump.unlink()
        for session in (patient["id"], brief):
            cooee.client.call("session/rename", session=session, name=f"at {offset}")
        asleep(cooee, brief)
        assert cooee.client.session(patient["id"])["pid"] == patient["pid"]
