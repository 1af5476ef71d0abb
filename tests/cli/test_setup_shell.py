import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def bashrc(cooee):
    (programs := cooee.folder / "bin").mkdir()
    for name in ("claude", "codex"):
        (programs / name).write_text('#!/bin/sh\necho "ran [$*] ${COOEE_SESSION:+under cooee}."\n')
        (programs / name).chmod(0o755)
    cooee.env |= {"SHELL": "/bin/bash", "PATH": f"{programs}:{cooee.env['PATH']}"}
    (path := Path(cooee.env["HOME"], ".bashrc")).write_bytes(b"alias ll='ls -l'\r\n# \xff")
    return path


def test_it_shows_its_change_makes_it_once_and_undoes_it_exactly(cooee, bashrc):
    before = bashrc.read_bytes()
    for _ in range(2):
        assert "cooee wrap claude" in cooee("setup", "shell")
    assert bashrc.read_bytes().count(b"wrap claude") == 1
    cooee("setup", "shell", "--undo")
    assert bashrc.read_bytes() == before
    assert "not bash, zsh or fish" in cooee.fails("setup", "shell", env={"SHELL": "/bin/csh"})


def test_only_an_interactive_use_starts_under_cooee(cooee, bashrc):
    cooee("setup", "shell")
    straight = "claude -p hi; claude --version; claude mcp list; codex exec hi; claude piped | cat; COOEE_SESSION= claude inside"
    terminal = cooee.terminal("-ic", f"{straight}; claude 'fix it'", program="bash")
    assert terminal.exit_status() == 0
    assert terminal.text().count("] .") == 6 and terminal.text().endswith("fix it] under cooee.")
    assert [each["command"] for each in cooee.client.sessions()] == [["claude", "fix it"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "changes"),
    [
        (None, "", 2),
        (".profile", "# . ~/.bashrc\n", 2),
        (".bash_profile", "export A=1\n", 2),
        (".bash_profile", '[ -f ~/.bashrc ] && source "$HOME/.bashrc"\n', 1),
    ],
)
def test_a_login_bash_gets_it_too(cooee, bashrc, name, text, changes):
    def files():
        return {each.name: each.read_bytes() for each in bashrc.parent.iterdir()}

    def login(shell, command):
        done = subprocess.run(
            [shell, "-lc", command], env=cooee.env, capture_output=True, text=True
        )
        assert "syntax" not in done.stderr.lower()
        return done.stdout

    (bashrc.parent / ".profile").unlink()
    if name:
        (bashrc.parent / name).write_text(text)
    before = files()
    assert cooee("setup", "shell").count("Added to") == changes
    assert "cooee wrap claude" in login("bash", "type claude") and login("sh", "echo ok") == "ok\n"
    cooee("setup", "shell", "--undo")
    assert files() == before
