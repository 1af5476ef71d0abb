"""What an adapter does to an agent's text is bounded, since the daemon waits for it."""

import difflib
import json
import random
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee import CooeeError
from cooee.agents import edits, line_diff
from cooee.agents.claude import hooks, requests
from cooee.agents.claude.adapter import Claude
from cooee.core.session import names
from cooee.core.signals import Post
from cooee.core.slow_commands import syntax
from cooee.core.slow_commands.reader import never_ends, why_slow


def within_steps(limit, work):
    """Its result, if it takes no more than so many lines of Python."""
    left = iter(range(limit))

    def step(*_):
        assert next(left, None) is not None, f"it takes over {limit} steps"
        return step

    sys.settrace(step)
    try:
        return work()
    finally:
        sys.settrace(None)


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def patched(before, diff):
    after, at = [], 0
    for line in diff.split("\n") if diff else ():
        if header := re.fullmatch(r"@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@", line):
            start = int(header[1]) - (header[2] != ",0")
            after, at = after + before[at:start], start
            assert len(after) == int(header[3]) - (header[4] != ",0")
            continue
        if line[0] != "+":
            assert before[at] == line[1:]
            at += 1
        if line[0] != "-":
            after.append(line[1:])
    return after + before[at:]


LINES = st.lists(st.sampled_from(["", "}", "-", *"abcdef"]), max_size=30)


@given(LINES, LINES, st.sampled_from([None, 1, 3]))
def test_a_diff_turns_the_old_text_into_the_new(before, after, context):
    assert patched(before, line_diff.unified(text(before), text(after), context)) == after


def test_ordinary_edits_look_as_difflib_shows_them():
    before = [f"line {n}" if n % 5 else "" for n in range(60)]
    after = ["first", *before[:11], "new", *before[12:17], *before[19:41], "more", *before[41:]]
    expected = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    assert line_diff.unified(text(before), text(after), 3).split("\n") == expected
    assert line_diff.unified("a\nb\nc", "a\nx\nc") == " a\n-b\n+x\n c"


@pytest.mark.parametrize("kind", ["every other line", "repeated lines", "shuffled"])
def test_a_long_diff_takes_a_few_steps_for_each_line(kind):
    before, chance = [str(n) for n in range(2000)], random.Random(1)
    after = [line + "x" * (at % 2) for at, line in enumerate(before)]
    if kind == "repeated lines":
        before, after = ([str(chance.randrange(150)) for _ in before] for _ in range(2))
    elif kind == "shuffled":
        after = chance.sample(before, len(before))
    old, new = text(before), text(after)
    diff = within_steps(100 * len(before), lambda: line_diff.unified(old, new, 3))
    assert patched(before, diff) == after
    assert kind != "every other line" or diff.count("\n-") == 1000


@pytest.mark.parametrize(
    "command",
    [
        "sudo " * 12_000 + "tail -f x",
        "sudo " * 1500 + "tail -f x",
        "eval " * 1500 + "tail -f x",
        'eval "$(' * 200 + "tail x" + ')"' * 200,
        "cat <<E\nE\n" + "tail x;" * 9000,
        'tail "' + "x " * 1500 + "y" * 60_000 + '"',
        "echo tail" + " | cat | sh" * 490,
    ],
    ids=range(7),
)
def test_reading_a_command_gives_up_soon(command):
    why_slow("tail")  # which loads the parser
    assert within_steps(150_000, lambda: (why_slow(command), never_ends(command))) == (None, False)


@pytest.mark.parametrize("lead", ["", "cat <<E\nE\n", "cat <<E\n"])
def test_a_pipeline_without_end_never_reaches_the_parser(monkeypatch, lead):
    monkeypatch.setattr(syntax, "_parser", None)
    assert why_slow(lead + "a|" * 30_000 + "tail -f x") is None


def test_a_long_command_of_a_real_kind_is_still_read():
    assert why_slow("cat > a.rs <<'E'\n" + "let a = b(c);\n" * 4000 + "E\ncargo build")
    assert why_slow("git add " + "src/a.rs " * 500 + f"&& git commit -m '{'x' * 9000}'; cargo test")


def test_a_wrong_name_is_compared_with_few():
    known = {str(n): f"fix the flaky test {n}" for n in range(1500)}
    with pytest.raises(CooeeError, match="did you mean 'fix the flaky test 1499'"):
        within_steps(100_000, lambda: names.find("fix the flaky test 1499?", known))


def test_a_large_write_is_compared_before_the_loop_gets_it(tmp_path):
    (path := tmp_path / "file").write_text(text(range(2000)))
    tool_input = {"file_path": str(path), "content": text(range(0, 4000, 2))}
    body = json.dumps({"hook_event_name": "", "tool_name": "Write", "tool_input": tool_input})
    Claude.warm_up(Post(route="/permission", body=body))
    assert "-1999" in within_steps(200, lambda: requests.to_ask(hooks.parse(body), "/")).detail


@given(LINES, st.integers(0, 30), LINES, st.integers(1, 2))
def test_an_edit_is_shown_as_hunks_of_its_file(tmp_path_factory, lines, at, new, times):
    before = [*lines[:at], "OLD", *lines[at:]] * times
    (path := tmp_path_factory.getbasetemp() / "edited").write_text(text(before))
    diff = edits.of_replacements(str(path), [("OLD\n", text(new))], everywhere=times > 1)
    assert diff.startswith("@@")
    assert text(patched(before, diff)) == text(before).replace("OLD\n", text(new))


def test_an_edit_costs_its_own_size_and_is_shown_whole_wherever_it_is(tmp_path):
    (path := tmp_path / "file").write_text(text(f"line {number}." for number in range(20_000)))

    def shown(*pairs):
        return within_steps(2000, lambda: edits.of_replacements(str(path), pairs)).split("\n")

    assert shown(("line 9009.", "b"), ("line 9007.", "a")) == [
        "@@ -9005,9 +9005,9 @@",
        *(f" line {number}." for number in (9004, 9005, 9006)),
        *("-line 9007.", "+a", " line 9008.", "-line 9009.", "+b"),
        *(f" line {number}." for number in (9010, 9011, 9012)),
    ]
    assert shown(("19999.\n", "19999."))[-3:] == [
        "-line 19999.",
        "+line 19999.",
        r"\ No newline at end of file",
    ]
    for unplaced in ("line", "absent"):
        assert shown((unplaced, "new")) == [f"-{unplaced}", "+new"]
