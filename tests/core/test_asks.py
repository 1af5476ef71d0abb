import pytest

from cooee import CooeeError
from cooee.core.asks import answers
from cooee.core.asks.ledger import AskLedger
from cooee.core.model import Answer, Ask, Question
from cooee.core.session import names


def permission():
    return Ask(
        kind="permission", source="hook", questions=[Question("Run?", ["Allow once", "Deny"])]
    )


@pytest.mark.parametrize(
    ("text", "recorded"),
    [
        ("yes", "Allow once"),
        (" ALLOW once ", "Allow once"),
        ("n", "Deny"),
        ("yes, but later", "Deny: yes, but later"),
    ],
)
def test_only_a_clear_yes_allows(text, recorded):
    assert answers.read(permission(), text).text == recorded


@pytest.mark.parametrize(
    "given",
    [{"choices": [0]}, {"choices": [1, 2]}, {"choices": []}, {"text": " "}, {"answers": []}, {}],
)
def test_an_answer_that_does_not_fit_is_refused(given):
    with pytest.raises(CooeeError):
        answers.read(permission(), **given)


def test_the_first_answer_wins_until_it_is_known_not_to_have_landed():
    asks = AskLedger(None)
    ask = asks.open(permission())
    asks.accept(ask, Answer("Deny", [["Deny"]], by="phone"))
    with pytest.raises(CooeeError, match="already answered by phone: Deny"):
        asks.accept(ask, Answer("Allow once", [["Allow once"]]))
    asks.reopen(ask.id, "in the way")
    asks.accept(ask, Answer("Allow once", [["Allow once"]], by="cli"))
    asks.abandon(ask.id)
    assert (ask.state, asks.live) == ("unconfirmed", {})
    asks.answered_elsewhere(ask.id, "Deny")
    assert (ask.state, ask.answer, ask.answered_by) == ("answered", "Deny", "terminal")


def test_a_name_beats_a_prefix_and_an_ambiguous_prefix_lists_its_matches():
    sessions = {"abc1": "api", "abc2": "abc1x", "fff0": "ab"}
    assert [names.find(each, sessions) for each in ("abc1", "ab", "f")] == ["abc1", "fff0", "fff0"]
    with pytest.raises(CooeeError, match=r"abc1 \(api\), abc2 \(abc1x\)"):
        names.find("abc", sessions)
