"""What a rule covers, on a real disk, and against what real bash runs."""

import os
import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cooee.core.errors import CooeeError
from cooee.core.model import Subject
from cooee.core.rules import matching, offers, reading
from cooee.core.rules.rule import Rule
from cooee.system.repositories import tree_of
from tests.support.asking import git, repository


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    top = tmp_path_factory.mktemp("rules").resolve()
    shop = repository(top / "shop")
    git(shop, "worktree", "add", "-q", "../tree")
    for tree in (shop, top / "tree"):
        (tree / "web").mkdir()
        (tree / "config").mkdir()
        (tree / "out").symlink_to(top)
        (tree / "in").symlink_to("web")
        (tree / "hooks").symlink_to(".git")
        (tree / ".claude").symlink_to("config")
        repository(tree / "vendor")
    (top / "secret").touch()
    os.link(top / "secret", top / "tree/linked")
    return top


def covers(tree, rules, subject, now=0):
    tree = tree_of(str(tree))
    made = (Rule(id=str(n), repository=tree.repository, **it) for n, it in enumerate(rules))
    index = matching.Index({matching.key_of(rule): rule for rule in made})
    return bool(index.covering(subject, tree, now))


def running(command, folder, **more):
    return Subject(tool="command", command=command, folder=str(folder), **more)


RULES = [
    *({"command": it} for it in ("npm test", "make a && make b", "cat /etc/hosts", "sh", "ls out")),
    *({"command": it, "prefix": True} for it in ("pytest", "git log", "tail", "cd")),
]
COVERED = """\
npm test
  npm   'test'  # all of them
npm test 2>&1 | tail -5
npm test && pytest -k "a or b" web/x.py::t; git log HEAD~2 --format='%h $x'
make a && make b
cd web && npm test
cd in && pytest ../config2
cat /etc/hosts
sh"""
NOT_COVERED = """\
npm test; rm x
npm test || rm x
npm test | sh
npm test & pytest
npm test --watch
npm
'npm test'
./npm test
pytest2
git logs
make b
make a; make b
pytest $(rm x)
pytest "`rm x`"
pytest "$HOME"
pytest <(rm x)
pytest > x
pytest >&x
pytest 2>&1x
pytest <<<x
pytest *
pytest {a,b}
pytest ~
pytest '~/x'
pytest a=~
pytest =ls
pytest \\; x
pytest 'x
pytest \u202ex
pytest x\rrm
CI=1 npm test
(npm test)
npm test &&
pytest /etc
pytest ..
pytest out/x
pytest in/../../x
pytest --rootdir=/etc
pytest -c/etc/x
pytest -xcout
pytest vendor
tail .git/config
tail hooks/config
tail .GIT/config
ls out
cd && npm test
cd - && npm test
cd .. && npm test
cd out && npm test
cd vendor && npm test
cd web; npm test
cd web && npm test || pytest ..
npm test && cd web && npm test"""


def test_every_command_must_be_covered_and_stay_inside(disk):
    def covered(lines):
        shop = disk / "shop"
        return [it for it in lines if covers(shop, RULES, running(it, shop))]

    lines = [*COVERED.split("\n"), "npm test\n\npytest\n"]
    assert covered(lines) == lines
    too_much = "pytest " + "x" * 5000, "pytest" + " x" * 300
    assert covered([*NOT_COVERED.split("\n"), "npm test # x\nrm x", "", *too_much]) == []


def test_the_folder_the_sandbox_and_the_time_count(disk):
    shop, rule = disk / "shop", {"command": "ls"}
    folders = "web", "in", "out", "vendor", ".git", ".."
    assert [it for it in folders if covers(shop, [rule], running("ls", shop / it))] == ["web", "in"]
    for sandboxed, wanted in ((True, ["inside"]), (False, ["inside", "leaves", "none"])):
        rules, kinds = [{**rule, "sandboxed": sandboxed}], ("inside", "leaves", "none")
        assert [
            it for it in kinds if covers(shop, rules, running("ls", shop, sandbox=it))
        ] == wanted
    assert offers.rule_for(running("ls", shop, sandbox="inside"), tree_of(str(shop))).sandboxed
    brief = [{**rule, "expires_at": 5}]
    assert [covers(shop, brief, running("ls", shop), now) for now in (4, 5)] == [True, False]
    assert not covers(shop, [rule], running("ls", shop, reserved="a hook"))
    assert not covers(shop, [rule], Subject(tool="other", command="ls", folder=str(shop)))


def test_a_repository_is_its_worktrees_and_nothing_that_claims_to_be_one(disk):
    for name, link in (("copy", "shop/.git/worktrees/tree"), ("pointer", "shop/.git")):
        (disk / name).mkdir()
        (disk / name / ".git").write_text(f"gitdir: {disk / link}\n")
    folders = "shop/web", "tree", "tree/web", "shop/vendor", "copy", "pointer"
    same = [it for it in folders if tree_of(str(disk / it)).repository == str(disk / "shop")]
    assert same == ["shop/web", "tree", "tree/web"]


def test_edits_are_covered_only_in_the_sessions_own_worktree(disk):
    def may_edit(*paths, tree="tree"):
        paths = [os.path.join(disk, tree, each) for each in paths]
        subject = Subject(tool="edit", paths=paths, folder=str(disk / tree))
        return covers(disk / tree, [{"command": None}], subject)

    assert may_edit("app.py", "in/new/x.py", ".gitignore")
    refused = """.git .Git/x hooks web/.git/config web/.claude/settings.json config/settings.json
    .codex/config.toml .pi/extensions/x.ts .mcp.json .cooee.toml out/x ../shop/x web/../x vendor/x
    .github/hooks/x.json linked /etc/x ~/x file:///etc/x web""".split()
    assert [it for it in (*refused, " /etc/x", "a\xa0b") if may_edit("app.py", it)] == []
    assert not may_edit() and not may_edit("app.py", tree="shop")
    assert not covers(disk / "tree", [{"command": None}], running("ls", disk / "tree"))


def test_a_prefix_that_would_cover_everything_is_refused():
    def is_taken(prefix):
        try:
            return bool(matching.key_of(Rule(repository="/r", command=prefix, prefix=True)))
        except CooeeError:
            return False

    broad = """bash,/bin/sh -c,zsh -l,python3.12,Python -c,python -m,python -W ignore,node -e,sudo,
    sudo -u x,env,env A=1,xargs,xargs -n 1,git,git -C web,git -c a,git config,npx,npx -y,npx node,
    npm,npm exec,uv run,uv run python,timeout 5,timeout -k 5 5,nice bash,find .,eval,exec,command,
    time,docker run,perl,ssh box,cooee,a; b,A=1,'',"""
    assert [it for it in broad.split(",") if is_taken(it.strip())] == []
    fine = "npm test,git status,npx jest,uv run pytest,python -m pytest,sh ci.sh,timeout 5 make,ls"
    assert all(map(is_taken, fine.split(",")))


@pytest.mark.parametrize(
    ("command", "prefix"),
    [
        ("npm run test -- -u", "npm run test"),
        ("uv run pytest tests/a.py", "uv run pytest"),
        ("python -c 'print(1)'", None),
        ("make a && rm b", None),
    ],
)
def test_the_offered_prefix_is_safe_and_covers_the_command(disk, command, prefix):
    offer = offers.offer(running(command, disk / "shop"), tree_of(str(disk / "shop")), 0)
    assert offer == {"command": command, "prefix": prefix, "suggested": False}


_PLAIN = ["good", " ", " ", "x", "-a", "'b c'", '"d;e"', "''", "é", "a=b", "H~1", " 2>&1", " # n"]
_JOINED = ["; good ", " && good ", "|good ", "\ngood "]
_ODD = [*"'\"\\$`#;&|<>(){}[]*?~!=^%\n\t\r\xa0", "bad", "$(bad)", "\\\n", ">&2", "2", "||", '"\\n"']
_LINES = st.lists(st.sampled_from(4 * (_PLAIN + _JOINED) + _ODD), max_size=9).map("".join)


@pytest.mark.slow
def test_bash_runs_just_what_was_read_and_only_what_is_allowed(disk, tmp_path):
    """The only programs on its PATH note their arguments, and succeed."""
    (programs := tmp_path / "bin").mkdir()
    (log := tmp_path / "log").mkdir()
    for name in ("good", "bad"):
        (programs / name).write_text(f'#!/bin/sh\nprintf "%s\\0" {name} "$@" > {log}/$$\n')
        (programs / name).chmod(0o755)
    folder, bash, tried = repository(tmp_path / "work"), shutil.which("bash"), Counter()
    (folder / "x").touch()

    @settings(max_examples=400, derandomize=True, deadline=None, database=None)
    @given(_LINES)
    def check(rest):
        line = "good " + rest
        is_covered = covers(folder, [{"command": "good", "prefix": True}], running(line, folder))
        tried[is_covered] += 1
        if not is_covered:
            return
        env = {"PATH": str(programs), "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
        done = subprocess.run([bash, "-c", line], cwd=folder, env=env, capture_output=True)
        ran = Counter(tuple(it.read_text().split("\0")[:-1]) for it in log.iterdir())
        for each in log.iterdir():
            each.unlink()
        commands = reading.read(line)
        read = Counter(each.words for each in commands)
        assert (done.returncode, done.stderr) == (0, b"")
        assert ran <= read if any(it.after == "||" for it in commands) else ran == read
        assert {words[0] for words in ran} == {"good"}
        assert sorted(os.listdir(folder)) == [".git", "x"]

    check()
    assert min(tried[True], tried[False]) > 60
