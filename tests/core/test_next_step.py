import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee.core.asks import next_step
from cooee.core.asks.ledger import AskLedger
from cooee.core.model import Answer, Prompt
from cooee.core.session.ledger import Ledger
from tests.support import cases, records

YES_NO = ["Yes", "Not now"]


@pytest.mark.parametrize(
    "case", cases.load("next_steps"), ids=lambda case: ascii(case["text"][:40])
)
def test_cases(case):
    assert next_step.read(case["text"]).card == case["card"]
    assert (
        next_step.read("\ufeff" + case["text"].replace("\r\n", "\n").replace("\n", "\r\n")).card
        == case["card"]
    )


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        ("[taste]: Ready?", "Ready?", YES_NO),
        ("Done.\n[taste] Should I?\n---", "Should I?", YES_NO),
        ("- [taste] Which?\n  - a\n  - b\n- sibling", "Which?", ["a", "b"]),
        ("1. [taste] Which?\n- a\n- b", "Which?", ["a", "b"]),
        ("[outward] Can I post it? See https://example.com/?a=b", "Can I post it?", YES_NO),
        ("[taste] Should I add docs, e.g. a README?", "Should I add docs, e.g. a README?", YES_NO),
        ("[taste] Is `a or b` right?", "Is `a or b` right?", YES_NO),
        ("[taste] Should <b> stay?", "Should <b> stay?", YES_NO),
        ("**[taste]**どちら？\n- 青\n- 赤", "どちら？", ["青", "赤"]),
        ("[taste] Which?\n- " + "x" * 80 + "\n- b", "Which?", ["x" * 80, "b"]),
    ],
)
def test_more_cards(text, question, options):
    card = next_step.read(text).card
    assert (card["question"], card["options"]) == (question, options)


@pytest.mark.parametrize(
    "text",
    [
        "> quoted\n[taste] Should I, lazily?",
        "`code\n[taste] Should I?`",
        "`[taste]` Should I?",
        "[taste] Run `a?`",
        "[taste] Should I?\n- " + "x" * 81 + "\n- b",
        "[taste] Should I?\n- a\n  - nested\n- b",
        "[taste] Should I?\n\n-\n- b",
        "[taste] Which?\nIt matters.\n- a\n- b",
        "[taste] Which?\n- [outward] Should I?\n- b",
        "[taste] Island names?",
        "[taste] ?\n- a\n- b",
    ],
)
def test_no_card_leaves_the_prose_whole(text):
    assert next_step.read(text) == next_step.Reading(None, text)


def test_the_prose_is_the_answer_without_the_card():
    assert (
        next_step.read("Before.\n[taste] Which?\n\n1. a\n2. b\n\nAfter.").prose
        == "Before.\n\nAfter."
    )


@given(
    st.lists(
        st.sampled_from(
            [
                "[taste]",
                "Should",
                "?",
                "\n",
                "- ",
                "  ",
                "`",
                "**",
                "> ",
                "a",
                "1. ",
                "```",
                "&#10;",
            ]
        )
    )
)
def test_any_markdown_gives_a_whole_card_or_none(pieces):
    card = next_step.read("".join(pieces)).card
    assert card is None or (card["question"].endswith("?") and 2 <= len(card["options"]) <= 4)


def test_explain_needs_no_daemon(cooee):
    shown = cooee("explain", "answer", "--json", stdin="Done.\n\n[outward] May I post it?\n")
    assert json.loads(shown) == {
        "card": {"tag": "outward", "question": "May I post it?", "detail": "", "options": YES_NO},
        "prose": "Done.",
    }
    assert "1. Yes" in cooee("explain", "answer", stdin="[outward] May I post it?")
    assert "not running" in cooee.fails("daemon", "status")


def after_a_turn(outcome="completed", activity="done"):
    session = records.session()
    ledger = Ledger(session, AskLedger("s"))
    ledger.start_turn("go")
    ledger.end_turn(outcome, "[outward] Should I post it?")
    ledger.report(activity)
    ledger.refresh()
    return ledger


@pytest.mark.parametrize(
    ("outcome", "activity"),
    [("interrupted", "done"), ("failed", "failed"), ("completed", "working")],
)
def test_only_a_finished_turn_has_a_card(outcome, activity):
    assert after_a_turn(outcome, activity).next_step is None


def test_a_card_does_not_block_and_does_not_come_back():
    ledger = after_a_turn()
    assert (ledger.next_step.kind, ledger.session.state) == ("next_step", "done")
    ledger.drop_next_step()
    ledger.refresh()
    assert ledger.next_step is None


@pytest.mark.parametrize(
    ("origin", "state", "answer"),
    [("person", "answered", "Later"), ("agent", "withdrawn", None), ("job", "withdrawn", None)],
)
def test_the_next_prompt_settles_it_and_an_answer_not_yet_typed_is_dropped(origin, state, answer):
    ledger = after_a_turn()
    ask = ledger.next_step
    ledger.asks.accept(ask, Answer("Yes", [["Yes"]], attempt="a1"))
    ledger.enqueue(Prompt(id="a1", text="Yes", origin="person"))
    ledger.start_turn("Later", origin)
    assert (ask.state, ask.answer, ledger.prompts) == (state, answer, [])
