import pytest

from cooee.cli.asks import describe
from cooee.core.asks import alerts, groups
from cooee.core.model import Ask, Question
from cooee.daemon.hosts.naming import Naming
from cooee.daemon.state import show
from tests.support import cases

CASES = cases.load("ask_groups")


def ask(name, options=("Yes", "No"), detail="make", **more):
    stored = Ask(
        id=name,
        kind="permission",
        source="hook",
        cause="make",
        detail=detail,
        questions=[Question("Run?", list(options))],
    )
    return {**show.ask(stored, name, 0), **more}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["what"])
def test_a_card_offers_what_all_its_members_have(case):
    members = [ask(str(at), **each) for at, each in enumerate(case["members"])]
    assert groups.choices(members) == case["choices"]
    assert groups.as_one(members)["options"] == list(case["choices"])


def test_a_lasting_permission_is_shown_in_each_agents_words():
    members = [ask(it, [it], effects=["allow_lasting"]) for it in ("This session", "Always")]
    members[0]["questions"][0]["hints"] = ["all file edits"]
    [question] = groups.as_one(members)["questions"]
    assert (question["options"], question["hints"]) == (
        ["Allow from now on"],
        ["This session: all file edits / Always"],
    )
    assert "(This session: all file edits / Always)" in describe(*members)


def test_no_members_words_are_hidden():
    def saying(*questions):
        effects = ["allow_once", "deny"]
        return [ask("abcd"[at], question=it, effects=effects) for at, it in enumerate(questions)]

    def alert(members):
        made = alerts.together(list(map(alerts.of_ask, members)))
        return made.body, [it.label for it in made.buttons]

    members = saying("Run?", "Run outside?", "Run?", "Run outside?")
    assert groups.other_words(members) == [("b, d", "Run outside?")]
    assert "b, d: Run outside?" in describe(*members)
    assert alert(members) == ("Run?\nmake\nb, d: Run outside?\nAlso: c", ["Yes", "No"])
    assert alert(saying("x" * 100, "y" * 100))[1] == ["No"]


def test_only_open_asks_that_show_whole_share_a_card():
    asks = [ask("a"), ask("b", cause=None), ask("c", cause=None), ask("d", state="delivering")]
    asks += ask("e", shortened=True), ask("f", cause="other"), ask("g")
    assert ["".join(it["id"] for it in each) for each in groups.gather(asks)] == ["ag", *"bcdef"]


def test_an_alert_names_who_asks_and_has_the_buttons_that_each_would_have_had():
    effects = ["allow_once", "deny"]
    one, other = ask("a", effects=effects), ask("b", ["Go", "No"], effects=effects)
    alert = alerts.together([alerts.of_ask(one), alerts.of_ask(other)])
    assert (alert.ask, alert.body) == ("a,b", "Run?\nmake\nAlso: b")
    assert [(it.label, it.option) for it in alert.buttons] == [
        ("Allow once", alerts.by_effect("allow_once")),
        ("No", "No"),
    ]
    too_long = ask("c", detail="x" * 200, effects=effects)
    alert = alerts.together([alerts.of_ask(one), alerts.of_ask(too_long)])
    assert [it.label for it in alert.buttons] == ["No"]


def test_the_report_says_who_was_not_reached():
    took = ask("a", state="answered")
    assert groups.report([("a", took), ("b", took)]) == (True, "Answered for all 2")
    assert groups.report([("a", took), ("b", "too late")]) == (
        False,
        "Answered for 1 of 2. b: too late",
    )


def test_only_a_providers_trouble_is_shared_with_another_machine():
    def cause(kind, given):
        return Naming("box").ask(ask("a", kind=kind, cause=given))["cause"]

    assert cause("failure", "outage:") == "outage:"
    assert cause("failure", "login:claude") == "box/login:claude"
    assert cause("permission", "outage:") == "box/outage:"
