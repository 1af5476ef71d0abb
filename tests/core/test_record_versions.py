import typing

import msgspec
import pytest

from cooee.core import record_versions, records
from cooee.core.record_versions import CHOICES, for_first_release, read
from cooee.daemon.hosts.protocol import RELAYED, Update


def literals(kind):
    if typing.get_origin(kind) is typing.Literal:
        yield kind
        return
    has_fields = typing.is_typeddict(kind) or hasattr(kind, "__struct_fields__")
    for part in typing.get_type_hints(kind).values() if has_fields else typing.get_args(kind):
        yield from literals(part)


def test_every_choice_that_crosses_machines_has_a_stand_in_that_the_first_release_knows():
    crossing = {found for kind in (Update, *RELAYED.values()) for found in literals(kind)}
    assert crossing == set(CHOICES)
    for kind, choices in CHOICES.items():
        assert set(choices.first_release.split()) <= set(typing.get_args(kind))
        assert choices.stand_in in (*choices.first_release.split(), None)


@pytest.mark.parametrize("kind", [it for it in RELAYED.values() if typing.is_typeddict(it)])
def test_each_field_has_a_default(kind):
    assert set(read(kind, {})) == set(kind.__annotations__)


def test_an_ask_without_its_questions_keeps_the_first():
    ask = read(records.Ask, {"question": "Which?", "options": ["A", "B"], "kind": "new", "more": 1})
    whole = {"question": "Which?", "options": ["A", "B"], "hints": ["", ""], "multiple": False}
    whole["only_options"] = False
    assert (ask["questions"], ask["kind"], "more" in ask) == ([whole], "screen", False)


def test_an_unknown_origin_is_never_the_person():
    assert [read(records.Origin, each) for each in ("person", "rule")] == ["person", "agent"]


def test_a_value_of_the_wrong_type_is_still_refused():
    for wrong in ({"state": 7}, {"command": "ls"}, {"worktree": []}, []):
        with pytest.raises(msgspec.ValidationError):
            read(records.Session, wrong)


def test_the_first_release_gets_a_stand_in_for_a_value_that_came_later(monkeypatch):
    turn = read(records.Turn, {"outcome": "joined", "card": {"kind": "next_step"}})
    assert for_first_release(list[records.Turn], [turn]) == [turn]
    earlier = record_versions.Choices("screen", "permission question screen")
    monkeypatch.setitem(CHOICES, records.AskKind, earlier)
    [sent] = for_first_release(list[records.Turn], [turn])
    assert (sent["card"]["kind"], turn["card"]["kind"]) == ("screen", "next_step")
