import subprocess

import pytest

from tests.support.waiting import WAIT


@pytest.fixture
def system():
    return "darwin"


@pytest.fixture
def on_darwin(darwin_programs):
    """Runs Python code on the stand-in, and gives what it prints."""

    def run(code, *arguments):
        argv = [darwin_programs / "python", "-c", code, *map(str, arguments)]
        return subprocess.check_output(argv, text=True, timeout=WAIT).strip()

    return run
