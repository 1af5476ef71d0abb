import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from cooee.cli.shell import lines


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


RC = {"bash": ".bashrc", "zsh": ".zshrc", "fish": ".config/fish/config.fish"}
OWN = (
    'claude() { ACCOUNT=work command claude --own "$@"; }\nalias codex="ACCOUNT=home ~/opt/codex"\n'
)
OWN_IN_FISH = (
    "function claude; ACCOUNT=work command claude --own $argv; end\n"
    "alias codex 'env ACCOUNT=home ~/opt/codex'\n"
)


def set_up(cooee, shell, text):
    cooee.env["SHELL"] = shutil.which(shell) or pytest.skip(f"{shell} is not installed")
    home = Path(cooee.env["HOME"])
    (home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish makes them
    (rc := home / RC[shell]).parent.mkdir(parents=True, exist_ok=True)
    rc.write_text(text)
    return rc, cooee("setup", "shell")


def doctors_word(cooee):
    found = json.loads(cooee.run("doctor", "--json").stdout)
    return [(each["verdict"], each["message"]) for each in found if each["check"] == "shell"]


@pytest.mark.slow
@pytest.mark.parametrize("shell", RC)
def test_the_users_own_function_and_alias_go_on_working_under_cooee(cooee, bashrc, shell):
    (bashrc.parent / "opt").mkdir()
    for program in (cooee.folder / "bin/claude", bashrc.parent / "opt/codex"):
        program.write_text('#!/bin/sh\necho "$ACCOUNT [$*] ${COOEE_SESSION:+under cooee}."\n')
        program.chmod(0o755)
    rc, told = set_up(cooee, shell, OWN_IN_FISH if shell == "fish" else OWN)
    assert "But" not in told
    typed = (
        f"source {rc}; claude 'a b'; codex c; claude -p d; PATH=/bin:{cooee.folder}/bin claude e"
    )
    terminal = cooee.terminal("-ic", typed, program=shell)
    assert terminal.exit_status() == 0
    for shown in (
        "work [--own a b] under cooee.",
        "home [c] under cooee.",
        "work [--own -p d] .",
        "work [--own e] .",  # with cooee gone
    ):
        assert shown in re.sub(r"--plugin-dir=\S+ ", "", terminal.text(True).replace("\n", ""))
    assert sorted(each["agent"] for each in cooee.client.sessions()) == ["claude", "codex"]


@pytest.mark.slow
@pytest.mark.parametrize("shell", RC)
def test_setup_and_doctor_say_why_a_typed_agent_would_start_without_cooee(cooee, bashrc, shell):
    rc, told = set_up(cooee, shell, "alias claude='op run -- claude'\n")
    assert "`claude` works as before, but without cooee" in told and "`codex`" not in told
    rc.write_text(rc.read_text().partition("\n")[2] + "alias codex=/opt/codex\n")
    [(verdict, message)] = doctors_word(cooee)
    assert verdict == "warning" and "`codex` is defined after cooee's lines" in message
    assert "But" not in cooee("setup", "shell")


@pytest.mark.slow
def test_a_function_in_a_login_file_is_kept_and_doctor_sees_each_kind_of_bash(cooee, bashrc):
    (login := bashrc.parent / ".bash_profile").write_text(f". ~/.profile; . ~/.bashrc\n{OWN}")
    assert "But" not in set_up(cooee, "bash", "")[1]
    assert doctors_word(cooee)[0][0] == "ok"
    login.write_text(". ~/.profile")
    assert "in a new login bash" in doctors_word(cooee)[0][1]


def test_an_exported_function_still_works_in_a_script():
    own = 'claude() { command claude "$@"; }; export -f claude'
    script = f"{own}\n{lines.block('bash')}\nbash -c 'type -t __cooee_wrap'"
    found = subprocess.check_output(["bash", "-c", script], env={"PATH": os.defpath})
    assert found == b"function\n"


@pytest.mark.parametrize(
    "line",
    [
        "^/opt/claude",
        '\t^"$HOME/my tools/claude" "$@";',
        "A='b c' D=$(pass e) F=~/g ^command claude --add-dir ~/claude",
        'cd "$1" && ^env A=1 /opt/claude',
        '\t\t(work) ^caffeinate -i claude "$@" ;;',
        "claude --add-dir ~/claude",
        "^env -u KEY https_proxy=http://a claude",
        "env A=1 op run -- claude",
        "command -v claude",
        "cd ~/src/claude && ls",
        'ssh host "cd x && /opt/claude --resume"',
        "DIR=/opt/claude",
        "/opt/claude-monitor",
    ],
)
def test_only_a_command_that_runs_the_agent_is_edited(line):
    """The caret shows where."""
    script = f'{lines.block("bash")}\nalias codex="$1"; __cooee_keep codex; echo "${{BASH_ALIASES[codex]}}"'
    argv = ["bash", "-c", script, "bash", line.replace("^", "")]
    edited = subprocess.check_output(argv, env={"PATH": os.defpath}, text=True)
    assert edited == line.replace("^", "__cooee_wrap ") + "\n"
    assert lines.would_wrap(line.replace("^", ""), "claude") == ("^" in line)
