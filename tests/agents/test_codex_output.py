import pytest

from cooee.agents.codex import output
from cooee.system.job_files import read_with_head


@pytest.mark.parametrize(
    ("so_far", "streamed", "whole"),
    [
        ("one\n", None, "one\n"),
        ("one\n", "two\n", "one\ntwo\n"),
        ("one\ntwo\n", "two\nthree\n", "one\ntwo\nthree\n"),
        ("one\n", "one\ntwo\n", "one\ntwo\n"),
    ],
)
def test_the_head_is_what_the_stream_lacks_and_reads_as_part_of_it(
    tmp_path, so_far, streamed, whole
):
    path, whole = str(tmp_path / "call"), whole.encode()
    if streamed:
        (tmp_path / "call").write_text(streamed)
    output.add_head_so_far(path, so_far)
    for limit in range(1, len(whole) + 2):
        assert read_with_head(path, None, limit) == (whole[-limit:], len(whole))
        for start in range(len(whole) + 1):
            part = whole[start : start + limit]
            assert read_with_head(path, start, limit) == (part, start + len(part))


def test_output_that_repeats_itself_is_whole_at_the_end(tmp_path):
    (path := tmp_path / "call").write_text("tick\n" * 2)
    output.add_head_so_far(str(path), "tick\n" * 2)
    output.add_exact_head(str(path), "tick\n" * 3)
    assert read_with_head(str(path), 0, 100)[0] == b"tick\n" * 3
