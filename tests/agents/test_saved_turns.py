"""Reading the earlier turns from each agent's file. tests/real/test_earlier_turns.py has real ones."""

import json
import os
import tracemalloc

import pytest

from cooee.agents import saved_turns
from cooee.agents.claude import saved as claude
from cooee.agents.codex import saved as codex
from cooee.agents.pi import saved as pi


@pytest.fixture
def read(tmp_path):
    def turns(agent, *entries, since=0):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in entries)
        (path := tmp_path / "saved.jsonl").write_text("\n".join(lines) + "\n")
        return [(it.prompt, it.outcome, it.answer) for it in agent.turns(str(path), since)]

    return turns


def of_pi(number, role, text, parent=None, **more):
    return {
        "id": str(number),
        "parentId": str(parent or number - 1) if number else None,
        "timestamp": f"1970-01-01T00:00:{number % 60:02}Z",
        "message": {"role": role, "content": [{"type": "text", "text": text}], **more},
    }


def chat_of_pi(turns, answer="A"):
    for at in range(turns):
        yield of_pi(2 * at, "user", f"P{at}")
        yield of_pi(2 * at + 1, "assistant", answer, stopReason="stop")


def test_a_branch_that_was_left_is_not_shown_and_a_failure_is(read):
    other_way = of_pi(4, "user", "again", parent=1)
    failed = of_pi(5, "assistant", "", stopReason="error", errorMessage="overloaded")
    cut_off = of_pi(6, "user", "work"), of_pi(7, "assistant", "Let me see", stopReason="toolUse")
    assert read(pi, *chat_of_pi(2), other_way, failed, *cut_off) == [
        ("P0", "completed", "A"),
        ("again", "failed", "overloaded"),
        ("work", "unknown", None),
    ]


def test_only_turns_after_a_given_time(read):
    assert [each[0] for each in read(pi, *chat_of_pi(3), since=1.5)] == ["P1", "P2"]


def test_lines_that_cannot_be_read_cost_only_themselves(read):
    first, _, *rest = chat_of_pi(2, answer="cut \ud83d")
    broken = "{", "[1]", '{"id": "1", "message": 5}', "[" * 5000
    assert read(pi, first, *broken, *rest, '{"id": "4", "par') == [
        ("P0", "joined", None),
        ("P1", "completed", "cut ?"),
    ]


@pytest.mark.parametrize("piece", [1, 7, 150, 151, 4096])
def test_lines_are_whole_wherever_the_pieces_end(read, monkeypatch, piece):
    monkeypatch.setattr(saved_turns, "_PIECE", piece)
    assert read(pi, *chat_of_pi(5)) == [(f"P{at}", "completed", "A") for at in range(5)]


def test_the_latest_turns_are_kept_up_to_a_number_and_a_size(read):
    assert [each[0] for each in read(pi, *chat_of_pi(1002))][::999] == ["P2", "P1001"]
    kept = read(pi, *chat_of_pi(20, answer="a" * 300_000))
    assert (len(kept), kept[-1][0], kept[-1][2][-11:]) == (16, "P19", "[shortened]")


@pytest.mark.slow
def test_a_huge_file_is_read_in_little_memory_and_only_so_far(tmp_path):
    entries = [json.dumps(each).encode() + b"\n" for each in chat_of_pi(3)]
    with open(path := tmp_path / "huge.jsonl", "wb") as file:
        for turn, hole in enumerate((8 << 30, 64 << 20, 0)):
            file.writelines([b"\n", *entries[2 * turn : 2 * turn + 2]])
            file.seek(hole, os.SEEK_CUR)
    tracemalloc.start()
    try:
        assert [turn.prompt for turn in pi.turns(str(path), 0)] == ["P1", "P2"]
        assert tracemalloc.get_traced_memory()[1] < 16 << 20
    finally:
        tracemalloc.stop()
        path.unlink()


def test_a_missing_file_or_a_pipe_has_no_turns(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert pi.turns(str(tmp_path / "pipe"), 0) == pi.turns(str(tmp_path / "none"), 0) == []


def test_claudes_own_entries_are_no_prompts_and_a_compaction_hides_nothing(read):
    def says(kind, text, **more):
        return {"type": kind, "message": {"content": text}, **more}

    entries = [
        says("user", "<command-name>/review</command-name> <command-args>7</command-args>"),
        says("user", "Review this pull request", isMeta=True),
        says("assistant", "Reviewed."),
        {"type": "system", "subtype": "compact_boundary"},
        says("user", "The summary", isCompactSummary=True),
        says("user", "<command-name>/compact</command-name>"),
        says("user", "<local-command-stdout>Compacted</local-command-stdout>"),
        says("user", "<div> is broken"),
        says("assistant", "API Error: 529", isApiErrorMessage=True),
    ]
    for number, entry in enumerate(entries):
        link = "logicalParentUuid" if entry["type"] == "system" else "parentUuid"
        entry |= {"uuid": f"u{number}", link: f"u{number - 1}" if number else None}
    subagent = says("user", "the sub task", uuid="s", isSidechain=True)
    assert read(claude, *entries, subagent) == [
        ("/review 7", "completed", "Reviewed."),
        ("<div> is broken", "failed", "API Error: 529"),
    ]


def test_codexs_rollbacks_and_compactions_are_no_turns(read):
    def turn(prompt, answer):
        yield {"type": "task_started"}
        yield from [{"type": "user_message", "message": prompt}] * bool(prompt)
        yield {"type": "task_complete", "last_agent_message": answer}

    undo = {"type": "thread_rolled_back", "num_turns": 1}
    events = *turn("a", "A"), *turn("", None), *turn("b", "B"), undo, *turn("c", "C")
    entries = ({"type": "event_msg", "payload": each} for each in events)
    assert read(codex, *entries) == [("a", "completed", "A"), ("c", "completed", "C")]
