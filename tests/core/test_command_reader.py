import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee.core.settings import Settings
from cooee.core.slow_commands.reader import why_slow
from tests.support import cases

MORE = {
    True: [
        "env -u X A=1 nice -n 5 cargo test",
        "docker compose -f a.yml logs -f",
        "uv run uvicorn app:x",
        "sh -ec 'cd x; \"cargo\" build'",
        "vite --port 3000",
        'eval "cargo build"',
        "bash -c -- 'cargo build'",
        "cargo build & wait",
        "cargo build 2>&1 | tail -5",
    ],
    False: [
        "docker compose -f a.yml logs",
        "(cd x && cargo build) &",
        "f() { cargo build; }",
        "command -v watch",
        "journalctl -ufoo -n 5",
        "gh pr checks --watch=false",
        "cargo build -h",
        "cargo build; (",
        "python -c watch",
        "bash -c 'cargo build # fg-ok'",
        "nohup cargo build | cat",
    ],
}
CASES = [(each["command"], each["slow"]) for each in cases.load("slow_commands")] + [
    (command, slow) for slow in MORE for command in MORE[slow]
]


@pytest.mark.parametrize(("command", "slow"), CASES)
def test_cases(command, slow):
    assert (why_slow(command) is not None) == slow


def test_settings_add_and_ignore_by_whole_words():
    assert "slow_commands.add" in why_slow("time ./tools/bazel build //...", add=["bazel build"])
    assert why_slow("bazel builder", add=["bazel build", " "]) is None
    assert why_slow("CI=1 cargo test -p small", ignore=["cargo test -p small"]) is None
    assert why_slow("cargo test; cargo build", ignore=["cargo test"])


@given(
    st.lists(
        st.sampled_from(
            [
                "cargo ",
                "build ",
                "env ",
                "bash -c ",
                "'",
                '"',
                "$(",
                ")",
                "&",
                "\n",
                "<<E",
                "\\",
                "\0",
                "timeout ",
                "-f ",
                "tail ",
                "''",
            ]
        )
    )
)
def test_any_text_is_read_without_failing(pieces):
    reason = why_slow(command := "".join(pieces))
    assert reason is None or reason.split("`")[1].split()[0] in command


def test_explain_uses_the_projects_settings(cooee):
    (cooee.project / ".cooee.toml").write_text('slow_commands.add = ["make world"]')
    assert cooee.json("explain", "command", "make world")["slow"] is True
    assert cooee.json("explain", "command", "make") == {"slow": False, "reason": None}


def test_the_wait_comes_from_the_sessions_environment_then_the_daemons_then_the_file():
    settings, ours, theirs = (
        Settings(auto_background_secs=5),
        "COOEE_AUTO_BACKGROUND_SECS",
        "ACPMUX_AUTO_BACKGROUND_SECS",
    )
    assert settings.shell_rules({theirs: "2", ours: "0"}, {}).wait == 0
    assert settings.shell_rules({theirs: "2"}, {ours: "3"}).wait == 2
    assert settings.shell_rules({ours: "soon"}, {}).wait == 5 and ours in settings.warnings[0]
