"""Reading title markers, status reports and command lines."""

import msgspec
import pytest

from cooee.core.terminal import interactive_programs, osc7501, title_marker
from tests.support import cases


@pytest.mark.parametrize("case", cases.load("title_markers"), ids=lambda case: ascii(case["title"]))
def test_markers(case):
    assert msgspec.to_builtins(title_marker.parse(case["title"])) == case["ask"]


@pytest.mark.parametrize(
    ("body", "report"),
    [
        (
            "state=blocked:kind=auth:msg=TG9nIGlu:new=key",
            osc7501.Report("waiting", "auth", "Log in"),
        ),
        ("msg=aGk:state=error", osc7501.Report("failed", "", "hi")),
        ("state=done:msg=é", osc7501.Report("done")),
        ("state=blocked:id=child", None),
        ("state=dozing", None),
        ("", None),
    ],
)
def test_reports(body, report):
    assert osc7501.parse(body) == report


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
    assert interactive_programs.is_interactive(line.split())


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
    assert not interactive_programs.is_interactive(line.split())
