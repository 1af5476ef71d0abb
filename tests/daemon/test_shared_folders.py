import os
from pathlib import Path

import pytest

from cooee.agents.pi import installing


@pytest.mark.slow
def test_an_old_folder_goes_once_no_session_runs_on_it(cooee):
    (program := cooee.folder / "pi").write_text("#!/bin/sh\nexec cat\n")
    program.chmod(0o755)
    session, shared = cooee.start(program), Path(cooee.paths.shared)
    current, launch = installing.shared_name(), Path(cooee.paths.session(session), "launch.json")
    launch.write_text(launch.read_text().replace(current, "pi-used"))  # as an earlier version did
    for name in ("pi-used", "pi-unused", "mine"):
        (shared / name / "cooee").mkdir(parents=True)
    cooee("daemon", "restart")
    cooee.until(lambda: set(os.listdir(shared)) == {current, "pi-used", "mine"})
    cooee("stop", session)
    cooee.until(lambda: set(os.listdir(shared)) == {current, "mine"})
