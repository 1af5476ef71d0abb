"""Worktrees in each layout that git has. These need no daemon."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from cooee.core.errors import CooeeError
from cooee.daemon.worktrees import changes, discarding, making, measuring, removing
from cooee.system.paths import Paths
from tests.support.repositories import Git

pytestmark = pytest.mark.slow
LOCAL = "-c", "protocol.file.allow=always"


@pytest.fixture
def git(tmp_path):
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    return Git(tmp_path / "shop", env).init({"a": "one\n", "app/b": "two\n"})


class Tree:
    def __init__(self, git, cwd=None, key="abcdef12"):
        self.env, self.home = git.env, git.env["HOME"]
        paths, cwd = Paths(f"{self.home}/cooee"), str(cwd or git.folder)
        made = asyncio.run(making.make(paths, cwd, self.env, "work", key, "", {}))
        self.record, self.path, self.warnings = made.tree, Path(made.tree.path), made.warnings

    def measure(self):
        async def run():
            change = await changes.of_worktree(self.record, self.env, f"{self.home}/session")
            return await measuring.measure(self.record, change, None)

        return asyncio.run(run())

    def remove(self):
        return "".join(asyncio.run(removing.remove(self.record, self.env, in_use=False)))


def layout(name, git, top):
    """The folder to start in, and the repository's name."""
    match name:
        case "linked":
            git("worktree", "add", "-b", "side", top / "side")
            return top / "side", git.folder
        case "bare" | "linked to bare":
            git("clone", "--bare", git.folder, bare := top / "shop.git")
            git("worktree", "add", "-b", "side", top / "side", cwd=bare)
            return bare if name == "bare" else top / "side", bare
        case "bare inside":
            git("clone", "--bare", git.folder, top / "box/.bare")
            (top / "box/.git").write_text("gitdir: ./.bare\n")
            git("worktree", "add", "main", "main", cwd=top / "box")
            return top / "box/main", top / "box"
        case "separate":
            git("init", "--separate-git-dir", top / "elsewhere")
        case "submodule":
            outer = Git(top / "outer", git.env).init({})
            outer(*LOCAL, "submodule", "add", git.folder, "lib")
            return outer.folder / "lib", outer.folder / "lib"
        case "shallow":
            git.commit({})
            git("clone", "--depth=1", f"file://{git.folder}", top / "shallow")
            return top / "shallow", top / "shallow"
        case "sparse":
            git("sparse-checkout", "set", "--sparse-index", "other")
        case "sha256":
            other = Git(top / "new", git.env).init({"a": "one\n"}, "--object-format=sha256")
            return other.folder, other.folder
        case "detached":
            git("checkout", "--detach")
        case "branch named cooee":
            git("branch", "cooee")
    return git.folder, git.folder


@pytest.mark.parametrize(
    "name",
    "linked,bare,linked to bare,bare inside,separate,submodule,shallow,sparse,sha256,detached,"
    "branch named cooee".split(","),
)
def test_each_layout_is_made_measured_and_removed(git, tmp_path, name):
    cwd, repository = layout(name, git, tmp_path)
    tree = Tree(git, cwd)
    assert (tree.record.origin, tree.path.parent.name) == (str(repository), repository.name)
    assert tree.measure().state.status == "empty"
    git.write({"a": "1\n"}, tree.path)
    found = tree.measure()
    assert (found.size, found.state.status) == ((1, 1, 1), "uncommitted")
    assert "not committed" in tree.remove()
    git("checkout", "a", cwd=tree.path)
    assert tree.remove() == "" and not tree.path.exists()


def test_odd_names_and_the_users_settings_change_no_figure(git, tmp_path):
    odd = os.fsdecode(b'-\xff "q"\t\n*[a]')
    git.commit({odd: "1\n2\n3\n4\n", ".gitattributes": "* diff=mine\n"})
    run = f"touch {tmp_path}/ran"
    for name, value in {
        "diff.external": run,
        "diff.mine.textconv": run,
        "diff.renames": "false",
        "diff.noprefix": "true",
        "diff.relative": "true",
        "diff.orderFile": "/missing",
        "color.ui": "always",
        "status.showUntrackedFiles": "no",
        "core.autocrlf": "true",
        "core.safecrlf": "true",
        "commit.gpgSign": "true",
        "gpg.program": "false",
        "user.useConfigOnly": "true",
        "safe.bareRepository": "explicit",
    }.items():
        git("config", "--global", name, value)
    tree = Tree(git)
    (tree.path / odd).rename(tree.path / f"{odd}2")
    git.write({"new": "x\n", "a": "mine\n"}, tree.path)
    git.write({"a": "theirs\r\n"})
    Git(git.folder, git.env | {"GIT_CONFIG_GLOBAL": os.devnull}).commit({})
    found = tree.measure()
    assert (found.size, found.files) == ((3, 2, 1), {odd, f"{odd}2", "new", "a"})
    assert found.state.conflicts == ["a"] and not (tmp_path / "ran").exists()
    assert asyncio.run(discarding.discard(tree.record, tree.env))["ref"]


def test_submodules_are_filled_from_the_checkout_and_block_rm_only_with_work(git, tmp_path):
    deep, lib = (Git(tmp_path / it, git.env).init({it: "1\n"}) for it in ("deep", "lib"))
    lib(*LOCAL, "submodule", "add", deep.folder, "deep")
    lib.commit({})
    git(*LOCAL, "submodule", "add", lib.folder, "vendor/lib")
    git(*LOCAL, "submodule", "update", "--init", "--recursive")
    git.commit({})
    for each in (deep, lib):
        shutil.rmtree(each.folder)  # as with no network
    config = (git.folder / ".git/config").read_text()
    tree = Tree(git)
    inner = tree.path / "vendor/lib"
    assert not tree.warnings and (inner / "deep/deep").read_text() == "1\n"
    assert git("remote", "get-url", "origin", cwd=inner).strip() == str(lib.folder)
    assert (git.folder / ".git/config").read_text() == config
    assert tree.measure().state.status == "empty"
    git.write({"deep/deep": "2\n"}, inner)
    assert "such as vendor/lib/deep/deep" in tree.remove()
    git("checkout", ".", cwd=inner / "deep")
    work = git.commit({"lib": "2\n"}, cwd=inner)
    git.commit({}, cwd=tree.path)
    git("merge", tree.record.branch)
    assert "the submodule vendor/lib has 1 commit found nowhere else" in tree.remove()
    git("fetch", inner, f"{work}:refs/heads/work", cwd=git.folder / "vendor/lib")
    assert tree.remove() == "" and not tree.path.exists()
    assert (git.folder / "vendor/lib/deep/deep").exists()


def test_a_failing_hook_leaves_the_tree_and_a_warning(git):
    (hook := git.folder / ".git/hooks/post-checkout").write_text("#!/bin/sh\necho no npm; exit 1")
    hook.chmod(0o755)
    tree = Tree(git)
    assert tree.warnings == [
        "the worktree is made, but the repository's post-checkout hook failed: no npm"
    ]
    assert (tree.path / "a").exists() and tree.remove() == ""


def only_git(git, folder, script=""):
    """A PATH with no other program of git's."""
    folder.mkdir()
    (folder / "git").write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
    (folder / "git").chmod(0o755)
    return Git(git.folder, git.env | {"PATH": str(folder)})


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_lfs_files_are_whole_in_the_tree_and_come_back_from_a_discard(git, tmp_path):
    git("lfs", "install")
    git("lfs", "track", "*.bin")
    git.commit({"model.bin": "weights\n" * 100})
    with pytest.raises(CooeeError, match="uses Git LFS, and git-lfs is not on the PATH"):
        Tree(only_git(git, tmp_path / "bin"))
    tree = Tree(git)
    assert (tree.path / "model.bin").read_text() == "weights\n" * 100
    assert tree.measure().state.status == "empty"
    git.write({"model.bin": "better\n" * 100}, tree.path)
    assert tree.measure().size == (1, 2, 2)  # of its pointer
    git("checkout", asyncio.run(discarding.discard(tree.record, tree.env))["ref"])
    assert (git.folder / "model.bin").read_text() == "better\n" * 100


def test_a_git_that_cannot_try_a_merge_says_so_and_keeps_a_squashed_branch(git, tmp_path):
    old = 'case "$*" in *merge-tree*) exit 129;; *version) echo git version 2.34.1; exit;; esac'
    tree = Tree(only_git(git, tmp_path / "bin", old))
    git.commit({"a": "mine\n"}, cwd=tree.path)
    git.commit({"a": "mine\n"}, "Squashed")
    found = tree.measure().state
    assert found.status == "ready" and "git 2.38" in found.trouble
    assert "kept the branch" in tree.remove()
