"""Orders of reports that the real Claude Code gives only by chance."""

from cooee.agents.claude.turns import SILENT

STRAIGHT_TO_A_DIALOG = r"""#!/bin/sh
printf '\033]7501;state=idle\007\n─\r\033[A❯\302\240'
read _
printf '\033]7501;state=blocked:kind=permission\007'
read _
"""


def test_with_no_hooks_a_permission_confirms_a_prompt_that_was_never_seen_working(cooee):
    (program := cooee.project / "claude").write_text(STRAIGHT_TO_A_DIALOG)
    program.chmod(0o755)
    session = cooee.start(program)
    cooee.until(lambda: cooee.client.session(session)["note"] == SILENT)
    assert cooee("send", session, "touch it") == "submitted"
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["touch it"]
