import contextlib

from tests.holder import rig as rigs


def test_a_box_that_moves_is_empty_at_any_column_while_the_cursor_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(rigs, "PROMPT", {"column": None, "pattern": r" *>\s*$"})
    with contextlib.closing(rigs.Rig(tmp_path, monkeypatch)) as rig:
        for output, refusal in [
            (b"> ", None),
            (b"\r       > ", None),
            (b"\x1b[?25l", "draft"),  # as in a dialog
            (b"\x1b[?25hwords", "draft"),
        ]:
            rig.write(output)
            assert rig.order(guard={"draft": False}, keys="x") == refusal
