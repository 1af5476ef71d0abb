"""`cooee doctor`: each check gives a verdict, and says what to do about it."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from typing import Literal, TypedDict

from cooee import __version__, agents
from cooee.agents import versions
from cooee.cli import host, self_test
from cooee.cli.output import GREEN, RED, YELLOW, print_json, style
from cooee.cli.parsing import Arguments, Parser
from cooee.cli.shell import check as shell_check
from cooee.cli.shell import files as shell_files
from cooee.client.api import Client
from cooee.core.errors import CooeeError
from cooee.core.text import age, count, one_line
from cooee.daemon import configuration
from cooee.daemon.state import salvage
from cooee.holder import ghostty
from cooee.system import awake, login_session, service
from cooee.system.git import MERGES_FROM
from cooee.system.library import library_path
from cooee.system.paths import Paths, daemon_info

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.cli.parsing import Action

Verdict = Literal["ok", "warning", "problem"]
Findings = Iterator[tuple[Verdict, str]]

_MARKS = {"ok": ("✓", GREEN), "warning": ("!", YELLOW), "problem": ("✗", RED)}
_ASK_THE_DAEMON = "web", "alerts", "hosts"
_LOW_DISK = 100 << 20


class Finding(TypedDict):
    check: str
    verdict: Verdict
    message: str


def doctor(parser: Parser) -> Action:
    parser.epilog = "It fails if it finds a problem, but not for a warning."
    parser.add_argument(
        "--self-test",
        action="store_true",
        help="also start, attach to and answer a session, in a throwaway home",
    )
    parser.json()

    def action(args: Arguments) -> int:
        found: list[Finding] = []
        for name, check in (
            _CHECKS | ({"self-test": _self_test} if args.self_test else {})
        ).items():
            daemon = next((each for each in found if each["check"] == "daemon"), None)
            if name in _ASK_THE_DAEMON and daemon and daemon["verdict"] != "ok":
                continue  # each would only wait for it, and say the same
            for verdict, message in _guarded(check):
                found.append({"check": name, "verdict": verdict, "message": message})
                if not args.json:
                    print(f"{style(*_MARKS[verdict])} {name:<9}  {one_line(message)}", flush=True)
        if args.json:
            print_json(found)
        return int(any(each["verdict"] == "problem" for each in found))

    return action


def _guarded(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except (CooeeError, OSError) as error:
        yield "problem", str(error)


def _install() -> Findings:
    try:
        ghostty.load(library_path())
    except (OSError, AttributeError) as error:
        yield "problem", f"the screen library does not load ({error}); reinstall cooee"
    else:
        yield "ok", f"cooee {__version__} on Python {platform.python_version()}"
    if not shutil.which("cooee"):
        yield "warning", "`cooee` is not on your PATH, so scripts in sessions cannot call it"


def _settings() -> Findings:
    settings = configuration.load(paths := Paths(), os.getcwd(), os.environ)
    yield from (("problem", each) for each in settings.warnings)
    if not settings.warnings:
        yield "ok", paths.config + ("" if os.path.exists(paths.config) else " (none yet)")
    if settings.keep_awake and not awake.inhibitors():
        yield "warning", "keep_awake does nothing here, since there is no systemd-inhibit"


def _git() -> Findings:
    if not shutil.which("git"):
        yield "warning", "git is not on your PATH, so there are no worktrees"
        return
    told = subprocess.run(["git", "version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", told)[:2])) >= MERGES_FROM:
        yield "ok", told
    else:
        needed = ".".join(map(str, MERGES_FROM))
        yield (
            "warning",
            f"{told or 'git does not run'}; seeing conflicts and squashes needs {needed}",
        )


def _agents() -> Findings:
    tested = {name: agent.tested for name, agent in agents.REAL.items()}
    for name in (installed := list(filter(shutil.which, tested))):
        version = versions.of(name)
        if not version:
            yield "problem", f"`{name} --version` gives no version; reinstall {name}"
        elif why := versions.why_plain(agents.REAL[name], version):
            yield "warning", why
        elif version == tested[name]:
            yield "ok", f"{name} {version}, as tested"
        else:
            advice = "if `cooee ls` notes that it is silent, use that one or upgrade cooee"
            yield "warning", f"{name} is {version}, and {tested[name]} is tested; {advice}"
        yield from (("ok", f"{name}: {why}") for why in agents.REAL[name].lacks.values())
    if not installed:
        yield "warning", f"none of {', '.join(tested)} is on your PATH; `cooee demo` needs none"


def _shell() -> Findings:
    typed = f"a typed {' or '.join(agents.IN_SHELL)}"
    if not shell_files.is_set_up():
        yield "ok", f"not set up; `cooee setup shell` makes {typed} start under cooee"
    elif faults := shell_check.faults():
        yield from (("warning", each) for each in faults)
    else:
        yield "ok", f"in a new {shell_files.shell_name()}, {typed} starts under cooee"


def _daemon() -> Findings:
    client, paths = Client(), Paths()
    status, sessions = client.call("daemon/status"), client.sessions()
    yield (
        "ok",
        f"pid {status['pid']}, version {status['version']}, {count(len(sessions), 'session')}",
    )
    if login := daemon_info(paths).get("login"):
        lack = login_session.lack(login)
        yield ("warning", lack) if lack else ("ok", "in a desktop login, with its keychain")
    for path in salvage.set_aside(paths):
        lost = "earlier turns, paired devices and hosts"
        yield "warning", f"a damaged store was set aside, with its {lost}; you may delete {path}*"
    if (free := shutil.disk_usage(paths.state).free) < _LOW_DISK:
        yield "problem", f"{paths.state} has {free >> 20} MiB free; make room"


def _web() -> Findings:
    status = Client().call("web/status")
    if status["trouble"]:
        yield "problem", status["trouble"]
    elif not status["page"]:
        yield "ok", "off; `cooee web start` serves the page"
    else:
        yield "ok", f"{status['page']}, {count(len(Client().call('web/devices')), 'device')}"
        if not service.path().exists():
            yield "warning", "after a reboot the page is down; `cooee setup service` fixes that"


def _alerts() -> Findings:
    for each in (targets := Client().call("notify/targets")):
        if each["tried_at"] is None:
            yield "ok", f"{each['target']}: not tried yet; `cooee notify test` does"
            continue
        when = f"{age(time.time() - each['tried_at'])} ago"
        if each["error"]:
            advice = "fix it, then run `cooee notify test`"
            yield "problem", f"{each['target']} failed {when}: {each['error']} ({advice})"
        else:
            yield "ok", f"{each['target']}: sent {when}"
    if not targets:
        yield "warning", "none is sent; tap Notify me on the page, or set notify.urls"


def _hosts() -> Findings:
    for each in Client().call("host/list"):
        yield "ok" if each["reachable"] else "problem", f"{each['name']}: {host.describe(each)}"


def _self_test() -> Findings:
    yield from (("ok", step) for step in self_test.run())


_CHECKS: dict[str, Callable[[], Findings]] = {
    "install": _install,
    "settings": _settings,
    "agents": _agents,
    "git": _git,
    "shell": _shell,
    "daemon": _daemon,
    "web": _web,
    "alerts": _alerts,
    "hosts": _hosts,
}
