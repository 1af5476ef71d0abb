import os
import shutil

import pytest

SET_UP = {
    "bash": (["--norc"], 'eval "$(cooee completion bash)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -u -D; eval "$(cooee completion zsh)"'),
    "fish": (["--no-config"], "cooee completion fish | source"),
}


def offered(cooee, *words):
    return [line.partition("\t")[0] for line in cooee.run("complete", *words).stdout.splitlines()]


def test_commands_verbs_flags_and_choices_with_no_daemon(cooee):
    assert offered(cooee, "re") == ["resume", "retry", "rename"]
    assert offered(cooee, "web", "p") == ["pair"]
    assert offered(cooee, "web", "pair", "--v") == ["--view-only"]
    assert offered(cooee, "setup", "s") == ["shell", "service"]
    assert offered(cooee, "attach", "") == offered(cooee, "claude", "--") == []
    assert not os.path.exists(cooee.paths.home)


def test_sessions_and_asks_only_where_they_belong(cooee):
    cooee.sh(r"printf '\033]2;phux-ask:Go?\007'; cat", name="mine")
    assert offered(cooee, "answer", "") == [cooee.open_asks()[0]["id"]]
    assert (
        offered(cooee, "peek", "--lines", "3", "m")
        == offered(cooee, "job", "start", "--session", "m")
        == ["mine"]
    )
    assert offered(cooee, "send", "mine", "") == []


@pytest.mark.parametrize("shell", SET_UP)
@pytest.mark.slow
def test_a_real_shell_completes_a_name_as_text(cooee, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    cooee.shows(cooee.sh("echo its screen; cat", name="odd: $(touch ran) 'it' \\ *"), "its screen")
    flags, line = SET_UP[shell]
    terminal = cooee.terminal(*flags, program=shell)
    terminal.type(f"{line}; echo set''up\r")
    terminal.shows("setup")
    terminal.type("cooee pee\t")
    terminal.shows("cooee peek")
    terminal.type("od\t")
    terminal.shows("touch")
    terminal.type("\r")
    terminal.shows("its screen")
    assert not (cooee.project / "ran").exists()
