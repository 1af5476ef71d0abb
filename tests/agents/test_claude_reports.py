"""Orders of reports that the real Claude Code gives only by chance."""

import pytest

from cooee.agents.claude.turns import SILENT

NEVER_WORKING = r"""#!/bin/sh
printf '\033]7501;state=idle\007\n─\r\033[A❯\302\240'
read _
printf '\033]7501;state=REPORT\007'
read _
"""


@pytest.mark.parametrize("report", ["blocked:kind=permission", "done"])
def test_with_no_hooks_a_later_report_confirms_a_prompt_that_was_never_seen_working(cooee, report):
    (program := cooee.project / "claude").write_text(NEVER_WORKING.replace("REPORT", report))
    program.chmod(0o755)
    session = cooee.start(program)
    cooee.until(lambda: cooee.client.session(session)["note"] == SILENT)
    assert cooee("send", session, "touch it") == "submitted"
    assert [turn["prompt"] for turn in cooee.client.turns(session)] == ["touch it"]
