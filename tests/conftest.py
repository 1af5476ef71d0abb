import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.home import Home
from tests.support.inbox import Inbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cooee(tmp_path, monkeypatch):
    home = Home(tmp_path)
    # A daemon that this process starts must not run the real user's login files.
    monkeypatch.setenv("HOME", home.env["HOME"])
    monkeypatch.setenv("SHELL", "/bin/sh")
    yield home
    home.close()


@pytest.fixture
def inbox():
    yield (made := Inbox())
    made.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails under CI: {report.longrepr[2]}"
    return report
