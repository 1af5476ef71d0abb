import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from cooee.system import launch
from tests.support import forked_daemon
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


def pytest_configure():
    # `nohup ... &` ignores these, and children would inherit that. A handler is not inherited.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_finish():
    # Or each full collection would search all that the tests have imported.
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_unconfigure():
    forked_daemon.close()


@pytest.fixture
def cooee(request, tmp_path, monkeypatch):
    # macOS does not allow a fork with no exec.
    forked = sys.platform == "linux" and not request.node.get_closest_marker("cold_start")
    if forked:
        monkeypatch.setattr(launch, "_spawn_orphan", forked_daemon.spawn)
    home = Home(tmp_path, starts_ahead=forked)
    # A daemon that this process starts must not run the real user's login files.
    monkeypatch.setenv("HOME", home.env["HOME"])
    for name in ("SHELL", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, home.env[name])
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
