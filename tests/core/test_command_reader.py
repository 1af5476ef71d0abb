import pytest
from hypothesis import given
from hypothesis import strategies as st

from cooee.core.settings import Settings
from cooee.core.slow_commands.reader import never_ends, trigger_words, why_slow
from tests.support import cases

FED_TO_A_SHELL = [
    "bash <<'E'\ncd x\ncargo build\nE",
    "cd x && bash -euo pipefail <<E | tail\ncargo test -p $name\nE",
    "sh -s one two <<-E\n\tcargo build\n\tE\n",
    "cd x && cat <<E | sudo /bin/bash -\ncargo build\nE",
    "zsh <<< 'cargo build'",
    "echo 'cd x; cargo build' | sh 2>&1 | tail",
    "echo -e 'cd x\\ncargo build' | cat | bash",
    "printf '%s\\n' 'cd x' 'cargo build' | bash > log",
    "bash <<E\nsh <<F\ncargo build\nF\nE",
    "bash <<E\n" + "echo some words to make it a long one\n" * 60 + "cargo build\nE",
]
ENDLESS = [
    "uv run fastapi dev app/main.py",
    "npm run dev:web",
    "pnpm --filter site docs:dev",
    "yarn watch",
    "npm run test:watch",
    "npm run build:watch",
    "make -C web dev",
    "just watch-css",
    "deno task dev",
    "bin/dev",
    "./scripts/dev-server.sh --port 3000",
    "bash scripts/watch.sh",
    "npx jest --watchAll",
    "streamlit run app.py",
    "php -S localhost:8000",
    "bash <<E\nnpm run dev\nE",
]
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
        *FED_TO_A_SHELL,
        *ENDLESS,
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
        "bash run.sh <<E\ncargo build\nE",
        "bash -c cat <<E\ncargo build\nE",
        "bash -n <<E\ncargo build\nE",
        "bash <<E\necho cargo build\nE",
        "bash <<E\ncargo build &\nE",
        "bash <<E\ncat > notes <<F\ncargo build\nF\nE",
        "bash; cat <<E\ncargo build\nE",
        "bash && cat <<E\ncargo build\nE",
        "python3 - <<E\nwatch = 1\nE",
        "cat > run.sh <<E\ncargo build\nE",
        "echo cargo build | grep sh",
        "echo cargo build | wc | sh",
        "echo cargo build; sh",
        "echo cargo build | sh &",
        "npm run build:dev",
        "npm run dev:setup",
        "npm run test:no-watch",
        "npm run devtools",
        "npm install dev",
        "pnpm add --save-dev watch",
        "make install-dev",
        "make -n dev",
        "./dev.sh lint",
        "bash -n scripts/dev.sh",
        "cat scripts/dev.sh > /dev/null",
        "gunicorn -D app:x",
        "jest --watchAll=false",
        "jupyter notebook list",
        "fastapi dev --help",
    ],
}
CASES = [(each["command"], each["slow"]) for each in cases.load("slow_commands")] + [
    (command, slow) for slow in MORE for command in MORE[slow]
]


@pytest.mark.parametrize(("command", "slow"), CASES)
def test_cases(command, slow):
    assert (why_slow(command) is not None) == slow


@pytest.mark.parametrize("command", ENDLESS)
def test_these_never_end(command):
    assert never_ends(command)


def test_a_command_that_drops_its_output_need_not_wait_to_be_judged():
    assert not [word for word in trigger_words([]) if word in "ls -la src > /dev/null 2>&1"]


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
                "\nE\n",
                "<<<",
                "| sh ",
                "echo ",
                "cat ",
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
