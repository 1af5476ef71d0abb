import time

from cooee.core.display import patches
from cooee.daemon.review import worker


def read(*rows, name="a.py"):
    lines = list(patches.parse(row.encode() + b"\n" for row in ("--- a", "+++ b", *rows)))
    patches.mark_words(lines)
    patches.mark_syntax(lines, name)
    return lines


def changed(line):
    return [span["text"] for span in patches.as_record(line)["spans"] if span["changed"]]


def test_words_are_marked_only_between_lines_that_are_alike():
    rows = (
        "-send the old red one to them",
        "-wholly other",
        "+a new line",
        "+send the big blue one to them",
    )
    lines = read("@@ -1,2 +1,2 @@", *rows, name="a.txt")
    assert list(map(changed, lines)) == [["old red"], [], [], ["big blue"]]


def test_a_carriage_return_shows_only_where_it_is_the_change():
    same, before, after = read("@@ -1,2 +1,2 @@", " same\r", "-word\r", "+word", name="a.txt")
    assert patches.as_record(same)["spans"][0]["text"] == "same"
    assert (changed(before), changed(after)) == (["\\x0d"], [])


def test_a_string_that_began_in_skipped_lines_is_still_one_and_code_is_never_a_header():
    rows = ' """', *[" if words"] * 9, "--- for", "+++ for", ' """'
    shown = patches.near_changes(read("@@ -1,12 +1,12 @@", *rows))
    assert [(it.sign, it.old, it.new) for it in shown[3:]] == [
        (" ", 10, 10),
        ("-", 11, 0),
        ("+", 0, 11),
        (" ", 12, 12),
    ]
    assert shown[0].text.startswith("⋯ 7 lines") and set(shown[5].tokens) == {"string"}


def test_a_lexer_that_never_ends_leaves_the_lines_plain(tmp_path, monkeypatch):
    def endless(*_):
        while True:
            time.process_time()

    monkeypatch.setattr(patches, "mark_syntax", endless)
    monkeypatch.setattr(worker, "_BUDGET", 0.01)
    (patch := tmp_path / "patch").write_text("@@ -0,0 +1 @@\n+pass\n")
    [line] = worker.read(worker.Task(str(patch), "a.py", 0, True, False))["lines"]
    assert line["spans"] == [{"text": "pass", "token": "", "changed": False}]
