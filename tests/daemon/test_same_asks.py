"""Asks with one cause, from the command line."""

import pytest

from tests.support import failing


@pytest.mark.slow
def test_they_are_one_card_and_all_are_answered_or_dismissed_at_once(cooee):
    cooee.configure("retry.outage = false")
    ids = {}
    for name, kind in zip("abcd", ("outage", "outage", "outage", "login"), strict=True):
        failing.start(cooee, name, kind)
        ids[name] = cooee.open_asks(len(ids) + 1)[-1]["id"]
    a, b, c, d = ids.values()
    assert [it["same"] for it in cooee.client.asks()] == [[b, c], [a, c], [a, b], []]
    assert cooee.json("asks", b)["same"] == [a, c]
    shown = cooee("asks")
    assert shown.count("The model cannot be reached") == 1
    assert f"{b}  b · the same\n{c}  c · the same\n" in shown
    assert f"To answer all 3: cooee answer {a} --choice 1 --all" in shown

    assert "from 1 to 2" in cooee.fails("answer", a, "--choice", "3", "--all")
    failing.fail(cooee, None)
    cooee("answer", c, "--choice", "1")
    assert cooee("answer", b, "--choice", "2", "--all").splitlines() == [
        "b: answered: Retry later",
        "a: answered: Retry later",
    ]
    assert "already answered" in cooee.run("answer", a, "--choice", "1", "--all").stderr
    assert [it["id"] for it in cooee.client.asks()] == [d]

    failing.fail(cooee, "login")
    cooee.client.send("c", "Again")
    cooee.open_asks(2)
    assert cooee("dismiss", d, "--all").splitlines() == ["d: dismissed", "c: dismissed"]
