import pytest

from cooee.core import records
from cooee.core.asks import alerts
from cooee.core.display.rows import describe
from cooee.core.record_versions import read
from cooee.daemon.hosts.naming import Naming

OVERLAP = {"session": "b", "name": "two", "files": ["a", "b\x1b"], "more": 3}


def facts(group="done", state="done", **tree):
    tree = {"base": "main", "files": 1, "added": 2, "removed": 3, **tree}
    session = {"id": "a", "terminal": 1, "name": "it", "state": state, "worktree": tree}
    return read(records.RowFacts, {"group": group, "session": session, "news": "done"})


@pytest.mark.parametrize(
    ("given", "section", "label", "words"),
    [
        ({}, "done", "done", []),  # from a version that has no status
        ({"status": "of a later version"}, "done", "done", []),
        ({"status": "empty"}, "done", "done", []),
        ({"status": "merged"}, "done", "done", ["merged"]),
        ({"status": "ready", "check": "running"}, "review", "done", ["checking"]),
        ({"status": "ready", "check": "passed"}, "review", "done", ["check passed"]),
        ({"status": "ready", "state": "stopped"}, "review", "stopped", []),
        ({"status": "ready", "state": "failed"}, "done", "failed", []),
        ({"status": "ready", "group": "working", "state": "working"}, "working", "working", []),
        ({"status": "in_progress", "under_way": "rebase"}, "review", "unfinished", ["mid-rebase"]),
        (
            {"status": "uncommitted", "check": "failed", "shared_files": [OVERLAP]},
            *("review", "done", ["check failed", "overlaps two", "uncommitted"]),
        ),
    ],
)
def test_its_section_its_label_and_its_marks(given, section, label, words):
    row = describe(facts(**given))
    assert (row["section"], row["label"]) == (section, label)
    assert [each["word"] for each in row["marks"]] == words


def test_the_alert_of_work_to_review_warns_and_opens_the_change():
    (alert,) = alerts.standing(facts(status="conflicts", shared_files=[OVERLAP]), [])
    assert (alert.title, alert.link) == ("it is ready for review", "#session=a&tab=changes")
    assert alert.body == "1 file, +2 −3\nConflicts with main\nOverlaps two in a, b\\x1b and 3 more"
    (plain,) = alerts.standing(facts(status="empty"), [])
    assert (plain.title, plain.link, plain.key) == ("it is done", "#session=a", alert.key)


def test_a_hosts_overlaps_name_its_sessions_as_they_are_known_here():
    session = facts(overlaps=["b"], shared_files=[OVERLAP])["session"]
    tree = Naming("box").session(session)["worktree"]
    assert (tree["overlaps"], tree["shared_files"][0]["name"]) == (["box/b"], "box/two")
