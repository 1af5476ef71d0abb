"""Reading title markers, status reports and command lines."""

import msgspec
import pytest

from cooee.core import marker, shells, status
from tests.support import cases


@pytest.mark.parametrize("case", cases.load("title_markers"), ids=lambda case: ascii(case["title"]))
def test_markers(case):
    assert msgspec.to_builtins(marker.parse(case["title"])) == case["ask"]


@pytest.mark.parametrize(
    ("body", "report"),
    [
        (
            "state=blocked:kind=auth:msg=TG9nIGlu:new=key",
            status.Report("waiting", "auth", "Log in"),
        ),
        ("msg=aGk:state=error", status.Report("failed", "", "hi")),
        ("state=done:msg=é", status.Report("done")),
        ("state=blocked:id=child", None),
        ("state=dozing", None),
        ("", None),
    ],
)
def test_reports(body, report):
    assert status.parse(body) == report


@pytest.mark.parametrize(
    "line",
    [
        "-zsh",
        "/bin/bash --norc",
        "bash -o vi",
        "bash -ic true",
        "sh -s x",
        "busybox ash",
        "python3.12",
        "python -i x.py",
        "python /usr/bin/xonsh",
        "fish -l",
        "sh /dev/stdin",
        "python3 -m pdb x.py",
    ],
)
def test_these_read_commands(line):
    assert shells.is_interactive(line.split())


@pytest.mark.parametrize(
    "line",
    [
        "sh -c true",
        "bash -eu deploy.sh",
        "/bin/sh ./sh.sh",
        "python -u x.py",
        "node app.js",
        "python -m deploy",
        "cat",
        "push",
        "",
    ],
)
def test_these_do_not(line):
    assert not shells.is_interactive(line.split())
