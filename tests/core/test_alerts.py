import pytest

from cooee.core.asks import alerts
from cooee.core.model import Ask, Question
from cooee.daemon.state import show

PERMISSION = ["Allow once", "Allow for this session", "Deny"]


def buttons(kind, options, **more):
    questions = more.pop("questions", [Question("Go on?", options)])
    ask = show.ask(Ask(kind=kind, source="hook", questions=questions, **more), "s", 0)
    (alert,) = alerts.standing({"session": None}, [ask])
    return [each.option for each in alert.buttons]


@pytest.mark.parametrize(
    ("detail", "offered"),
    [
        ("make test", ["Allow once", "Deny"]),
        ("echo " + "x" * 200 + "; rm -r ~", ["Deny"]),
        ("ls\n\n\n\nrm -r ~", ["Deny"]),
        ("ls" + "\t" * 60 + "; rm -r ~", ["Deny"]),
    ],
)
def test_a_permission_can_be_approved_only_if_all_of_it_shows(detail, offered):
    assert buttons("permission", PERMISSION, detail=detail) == offered


def test_an_irreversible_step_gets_no_approving_button():
    assert buttons("next_step", ["Yes", "Not now"], tag="irreversible") == ["Not now"]
    assert buttons("next_step", ["Drop it", "Rename it"], tag="irreversible") == []
    assert buttons("next_step", ["Yes", "Not now"], tag="taste") == ["Yes", "Not now"]


def test_a_form_gets_none():
    one = Question("Which?", ["a", "b"])
    assert buttons("question", [], questions=[one, one]) == []
    assert buttons("question", [], questions=[Question("Which?", ["a"], multiple=True)]) == []
