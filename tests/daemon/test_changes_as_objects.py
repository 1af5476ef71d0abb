import asyncio
import os
import shutil

import pytest

from cooee.core.errors import CooeeError
from cooee.core.model import Worktree
from cooee.daemon.worktrees import changes, comparing, snapshots
from cooee.system.git import Git as SystemGit
from tests.support.repositories import Git

pytestmark = pytest.mark.slow


@pytest.fixture
def git(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    files = {".gitignore": "*.log\n", "a": "one\n", "b": "two\n", "dir/c": "three\n"}
    return Git(tmp_path / 'a "repo": é', env).init(files)


def stamps(folder):
    found = (each for each in folder.rglob("*") if each.is_file())
    return {each: each.read_bytes() for each in found}


async def listed(change):
    names = await change.git.paths("diff-tree", "-r", "--name-status", change.base, change.tree)
    return dict(zip(names[1::2], names[::2], strict=True))


def test_a_worktrees_change_has_all_its_work_and_writes_nothing_to_the_repository(git, tmp_path):
    base, path, shared = git("rev-parse", "HEAD").strip(), tmp_path / "tree", git.folder / ".git"
    git("worktree", "add", "-b", "work", path)
    tree = Worktree(
        path=str(path),
        branch="work",
        origin=str(git.folder),
        base=base,
        source="refs/heads/main",
        shared=str(shared),
        own=str(shared / "worktrees/tree"),
    )
    git("config", "core.splitIndex", "true")
    head, tip = git.commit({"a": "1\n"}, cwd=path), git.commit({"theirs": "x\n"})
    odd = os.fsdecode(b'-o "dd"\n\xff*')
    git.write({odd: "new\n", "ignored.log": "x", "nested/file": "x"}, path)
    git("init", cwd=path / "nested")
    (path / "b").unlink()
    shutil.rmtree(path / "dir")
    (path / "dir").symlink_to("nested")
    (shared / "worktrees/tree/index.lock").touch()  # the agent's own git is at work
    (hook := shared / "hooks/post-index-change").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    hook.chmod(0o755)
    before = stamps(shared)

    async def look():
        change = await changes.of_worktree(tree, git.env, str(tmp_path / "session"))
        assert await listed(change) == {"a": "M", "b": "D", "dir": "A", "dir/c": "D", odd: "A"}
        assert (change.base, change.head, change.source_tip) == (base, head, tip)
        assert change.left_out == ["nested/"] and change.tree != change.head_tree
        assert stamps(shared) == before and not (tmp_path / "ran").exists()
        again = await changes.of_worktree(tree, git.env, str(tmp_path / "session"))
        assert again.tree == change.tree
        await changes.copy_to_repository(change)
        assert git("cat-file", "blob", f"{change.tree}:{odd}") == "new\n"

    asyncio.run(look())


def test_with_no_worktree_it_is_what_changed_since_the_start(git, tmp_path, monkeypatch):
    folder, cwd = str(tmp_path / "session"), str(git.folder / "dir")
    git.write({"a": "the person's\n", "theirs": "too\n"})
    monkeypatch.setattr(snapshots, "NEW_BYTES", 100)

    async def look():
        with pytest.raises(CooeeError, match="not noted"):
            await changes._since_start(folder, cwd, git.env)
        await changes.note_start(folder, cwd, git.env)
        git("gc", "--prune=now")
        git.write({"b": "2\n", "new": "x\n", "large": "x" * 101})
        git("commit", "-m", "Work", "b")
        change = await changes._since_start(folder, cwd, git.env)
        assert await listed(change) == {"b": "M", "new": "A"} and change.left_out == ["large"]

    asyncio.run(look())


def test_files_as_new_as_the_index_are_read_once_and_no_change_is_missed(git, tmp_path):
    """Only an old index is refreshed, so all is dated back to one second."""
    own, scratch, read = git.folder / ".git", tmp_path / "scratch", tmp_path / "read"
    git("config", "core.trustctime", "false")
    git("config", "filter.noting.clean", f"echo %f >> {read}; cat")
    (own / "info/attributes").write_text("* filter=noting\n")
    ours = changes._git(str(scratch), str(git.folder), str(own), str(own), git.env)

    def date_back(*names, to=10**9):
        for name in names:
            os.utime(git.folder / name, (to, to))

    def look():
        read.write_text("")
        taking = snapshots.take(ours, str(git.folder), str(own), str(scratch), keep_index=True)
        tree, _ = asyncio.run(taking)
        return asyncio.run(ours.paths("diff-tree", "-r", "--name-only", "HEAD", tree))

    date_back(".gitignore", "a", "b", "dir/c")
    git("update-index", "--refresh")
    git.write({"a": "eno\n"})  # only its content tells
    date_back("a", ".git/index")
    before = stamps(own)
    assert look() == ["a"] and "b" in read.read_text().split()
    assert look() == ["a"] and set(read.read_text().split()) == {"a"}
    git.write({"b": "owt\n"})
    assert look() == ["a", "b"] and stamps(own) == before

    git.write({"forced.log": "x"})
    git("add", "--force", "forced.log")  # which only the new index has
    assert look() == ["a", "b", "forced.log"]
    date_back(".git/index", to=10**9 + 1)
    assert look() == ["a", "b", "forced.log"]
    assert len(list(scratch.glob("*-*"))) == 1


def test_a_base_is_its_branch_and_its_upstream_and_never_a_branch_below_its_name(git):
    ours, first = SystemGit(str(git.folder), git.env), git("rev-parse", "HEAD").strip()
    git("branch", "gone/below")
    assert asyncio.run(comparing.homes(ours, "refs/heads/main")) == [first]
    git("branch", "--set-upstream-to=gone/below")
    second = git.commit({"a": "1\n"})
    assert asyncio.run(comparing.homes(ours, "refs/heads/main")) == [second, first]
    git("branch", "--set-upstream-to=main", "gone/below")
    assert asyncio.run(comparing.homes(ours, "refs/heads/gone")) == []
