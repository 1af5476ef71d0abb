"""What the first release left running, asleep or stored works under today's code."""

import json
import os
import signal
import sys

from cooee import __version__
from tests.support import releases
from tests.support.home import kill

SCRIPTED = "-m", "cooee.agents.demo.program"
# Prints the stored names of every field, by the path to it from a stored record.
FIELDS = """
import importlib, json, sys
from msgspec import inspect
def names(kind, path):
    for field in getattr(kind, "fields", ()):
        yield from (inner := f"{path}.{field.encode_name}", *names(field.type, inner))
    for part in (*getattr(kind, "types", ()), *(getattr(kind, it, None) for it in ("item_type", "value_type"))):
        yield from names(part, path) if part else ()
found = []
for place in sys.argv[1:]:
    label, module, name = place.split(":")
    kind = getattr(importlib.import_module("cooee." + module), name)
    found += names(inspect.type_info(kind), label)
print(json.dumps(found))
"""
# An attach that found the session falling asleep, a moment that is too short to aim at.
AS_IF_ASLEEP = """
import sys
from cooee.client import attach
from cooee.system.paths import Paths
paths = Paths()
attach.attach(paths, attach.find(paths, sys.argv[1], False) | {"kept": "kept screen"})
"""
# Each stored record: its module and name in the first release, and today where that differs.
STORED = {
    **{name: (f"core.model:{name}",) for name in ("Session", "Turn", "Prompt", "Ask", "Job")},
    **{name: (f"agents.{name}.adapter:Memory",) for name in ("claude", "codex", "pi", "demo")},
    "plain": ("agents.plain:Memory",),
    "copy": ("daemon.salvage:Copy", "daemon.state.salvage:Copy"),
    "recipe": ("daemon.launching:Recipe", "daemon.holders.launching:Recipe"),
    "devices": ("daemon.devices:Device", "daemon.web.devices:Device"),
    "pairings": ("daemon.devices:Pairing", "daemon.web.devices:Pairing"),
    "web": ("core.site:Site", "core.web_address:WebAddress"),
    "alerts": ("daemon.notifier:Told", "daemon.alerts.notifier:Told"),
    "sends": ("daemon.targets:LastSend", "daemon.alerts.targets:LastSend"),
    "hosts": ("daemon.hosts.host:Address",),
    "unsure": ("daemon.hosts.host:Unsure",),
    "mirror": ("daemon.hosts.protocol:Entry",),
}


def test_no_stored_field_has_lost_its_name(cooee):
    install = releases.Install(cooee, releases.from_git(releases.FIRST))

    def fields(python, at):
        places = (f"{label}:{each[at]}" for label, each in STORED.items())
        return set(json.loads(install("-c", FIELDS, *places, program=python)))

    released = fields(install.python, 0)
    assert {"Session.foreign", "codex.server.line.waiting", "mirror.row.news"} <= released
    assert released <= fields(sys.executable, -1)


def test_an_old_holder_starts_todays_daemon_and_a_sleeper_and_a_job_go_on(cooee):
    cooee.configure("hibernate_after_secs = 0.1")
    install, end_job = releases.Install(cooee, releases.from_git(releases.FIRST)), cooee.gate()
    sleeper = install(
        "run", "--agent=demo", "--prompt=Go", "--", install.python, *SCRIPTED, "release notes", 0
    )
    ask_later = (
        r"read _ < later; printf '\033]2;phux-ask:Still there?\007'; read a; echo got $a; cat"
    )
    go = cooee.gate("later")
    asker = install("run", "--", "sh", "-c", ask_later)
    job = install("job", "start", "--session", asker, "--", "sh", "-c", "read _ < gate; exit 7")
    install.until(lambda: any(each["hibernated"] for each in install.json("ls")))
    cooee.configure("")

    old = install.json("daemon", "status")["pid"]
    install.upgrade()
    kill(old)
    go()
    # `status` starts nothing, so only the old holder can have started this daemon.
    install.until(lambda: install.json("status")["waiting"])
    assert install.json("daemon", "status")["version"] == __version__
    question, step = cooee.open_asks(2)
    assert cooee("answer", question["id"], "yes") == "answered: yes"
    assert cooee("answer", step["id"], "--choice", "1") == "answered: Yes"
    cooee.shows(asker, "got yes")
    assert "act on: Yes" in cooee.wait(sleeper, "done")["summary"]
    end_job()
    cooee.client.wait(asker, "unknown", jobs=True)
    assert [(each["id"], each["exit_code"]) for each in cooee.json("job", "ls")] == [(job, 7)]


def test_keys_typed_at_the_kept_screen_miss_an_old_holder_that_has_stayed_awake(cooee):
    install = releases.Install(cooee, releases.from_git(releases.FIRST))
    session = install("run", "--", "sh", "-c", "echo awake; read line; echo got $line.")
    install.upgrade()
    cooee.shows(session, "awake")
    holder = cooee.client.session(session)["holder_pid"]
    os.kill(holder, signal.SIGSTOP)
    terminal = cooee.terminal("-c", AS_IF_ASLEEP, session, program=sys.executable)
    terminal.shows("kept screen")
    terminal.type("early")
    terminal.holds_input()
    os.kill(holder, signal.SIGCONT)
    terminal.shows_once_awake("awake")
    terminal.type("late\r")
    terminal.shows("got late.")
    assert terminal.exit_status() == 0
    assert "kept screen" not in terminal.text() and terminal.modes() == terminal.modes_before
