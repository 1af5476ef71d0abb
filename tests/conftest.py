import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from cooee.system import launch
from tests.support import darwin, forked_daemon
from tests.support.home import BIN, Home
from tests.support.inbox import Inbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--darwin", action="store_true", help="run cooee on the stand-in for macOS")


def pytest_generate_tests(metafunc):
    if (
        metafunc.definition.get_closest_marker("also_on_darwin")
        and "cooee" in metafunc.fixturenames
    ):
        metafunc.parametrize("system", ["native", pytest.param("darwin", marks=pytest.mark.slow)])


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
def system(request):
    return "darwin" if request.config.getoption("darwin") else "native"


@pytest.fixture(scope="session")
def darwin_programs(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the stand-in for macOS runs on Linux")
    return darwin.install(tmp_path_factory.mktemp("darwin"))


@pytest.fixture
def cooee(request, system, tmp_path, monkeypatch):
    # macOS does not allow a fork with no exec.
    forked = sys.platform == "linux" and not request.node.get_closest_marker("cold_start")
    programs = BIN
    if system == "darwin":  # the test itself stays on Linux, and sees what macOS hides
        forked, programs = False, request.getfixturevalue("darwin_programs")
        monkeypatch.setattr(launch, "_python", lambda _: str(programs / "python"))
    if forked:
        monkeypatch.setattr(launch, "_spawn_orphan", forked_daemon.spawn)
    home = Home(tmp_path, starts_ahead=forked, programs=programs)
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
