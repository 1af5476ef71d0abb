"""Splitting Codex's command line."""

import shlex

import pytest

from cooee.agents.codex import flags

ID = "01a2ac37-01b2-7871-9078-66fcdeaee8dc"


def split(line):
    return flags.split(flags.read(shlex.split(line)), "/here")


@pytest.mark.parametrize(
    ("line", "tui", "server"),
    [
        ("", "--cd=/here", ""),
        ("-mo3 -C=../x 'Fix it'", "--model=o3 --cd=/x -- 'Fix it'", ""),
        ("-c a=b --enable=c", "--config=a=b --enable=c --cd=/here", "--config=a=b --enable=c"),
        ("-c sandbox_workspace_write.x=1", "--cd=/here", "--config=sandbox_workspace_write.x=1"),
        ("-i a.png b.png -- exec", "--image=a.png --image=b.png --cd=/here -- exec", ""),
        ("resume --last Go", "resume --last --cd=/here -- Go", ""),
        ("resume --all", "resume --all", ""),
        (f"-m resume fork {ID}", f"fork --model=resume -- {ID}", ""),
    ],
)
def test_translated(line, tui, server):
    assert (split(line).tui, split(line).server) == (shlex.split(tui), shlex.split(server))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("-p work", "--profile"),
        ("--worktree", "--worktree"),
        ("--brand-new=secret", "--brand-new"),
        ("--remote unix://", "--remote"),
        ("-m", "--model"),
        ("exec --json hello", "exec"),
        ("-m o3 brand-new", "brand-new"),
        ("resume --last -s read-only", "resume --sandbox"),
        (f"resume {ID} --add-dir x", "resume --add-dir"),
        (f"fork {ID} -c approval_policy=never", "fork --config"),
    ],
)
def test_left_to_plain_codex(line, named):
    with pytest.raises(flags.Untranslatable, match=f"^{named}$"):
        split(line)
