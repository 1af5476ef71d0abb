"""What a new worktree begins from: a ref, another session's work, or a branch that it continues."""

import contextlib
import os

from msgspec import Struct, structs

from cooee.core import limits
from cooee.core.errors import NOT_FOUND, CooeeError
from cooee.core.text import one_line
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import LiveSession
from cooee.daemon.worktrees import changes, comparing, locks, making, measuring
from cooee.system import repositories
from cooee.system.git import Git

_HEADS = "refs/heads/"


class Base(Struct, frozen=True):
    """As it was asked for. Its commit is found only at the start, which may come much later."""

    ref: str = ""  # in full, or a commit's id
    session: str = ""  # its id
    branch: str = ""  # to continue


async def read(
    sessions: Sessions,
    key: str,
    cwd: str,
    env: dict[str, str],
    base: str | None,
    branch: str | None,
) -> tuple[Base, str]:
    """Also the folder to start from, which for a session of another repository is that one.
    A ref's name outranks a session's, which outranks a commit's id."""
    for what, text in (("the base", base), ("the branch", branch)):
        limits.check_text(what, text or "", limits.REF)
        if text is not None and not (text.strip() and text.isprintable()):
            raise CooeeError(f"{what} is empty, or holds a control character")
    git, ref = Git(cwd, env), ""
    if base and not (ref := await _full_name(git, base)):
        try:
            live = sessions.find(base)
        except CooeeError as error:
            if error.code != NOT_FOUND:
                raise
            if not (ref := await _commit(git, base)):
                raise CooeeError(
                    f"{base[:80]!r} is no branch or commit of {cwd}, and no session", NOT_FOUND
                ) from None
        else:
            if branch:
                raise CooeeError(
                    "a branch that is continued can have a branch as its base, but no session"
                )
            theirs = live.session.repository or live.session.cwd
            is_here = repositories.identity(theirs) == repositories.identity(cwd)
            return Base(session=live.id), cwd if is_here else theirs
    if branch:
        await _check_branch(git, branch, ref, key)
    return Base(ref=ref, branch=branch or ""), cwd


async def _full_name(git: Git, name: str) -> str:
    """A branch outranks a tag, which git would prefer, since only a branch can be merged into."""
    places = _HEADS, "refs/remotes/", "refs/tags/", ""
    with contextlib.suppress(CooeeError):  # outside a repository, it may still name a session
        wanted = [place + name for place in places if (place + name).startswith("refs/")]
        listed = (await git("for-each-ref", "--format=%(refname)", *wanted)).split("\n")
        return next((each for each in wanted if each in listed), "")
    return ""


async def _commit(git: Git, name: str) -> str:
    with contextlib.suppress(CooeeError):
        return (await changes.resolve(git, f"{name}^{{commit}}"))[0] or ""
    return ""


async def _check_branch(git: Git, branch: str, base: str, key: str) -> None:
    if base and not base.startswith(_HEADS):
        raise CooeeError("the base of a branch that is continued must be a local branch")
    if base == _HEADS + branch:
        raise CooeeError(f"{branch} cannot be its own base")
    _, checkout = await _find_branch(git, branch)
    if checkout and not checkout.endswith(key[:6]):  # else an earlier try of this request made it
        raise CooeeError(f"{branch} is checked out in {checkout}; work there, or take it as a base")


async def _find_branch(git: Git, branch: str) -> tuple[str, str]:
    """Its ref, and where it is checked out. As for `git switch`, a single remote's will do."""
    patterns = _HEADS + branch, f"refs/remotes/*/{branch}"
    listed = await git("for-each-ref", "--format=%(refname) %(worktreepath)", *patterns)
    found = dict(line.partition(" ")[::2] for line in listed.split("\n"))
    remote = [
        each
        for each in found
        if each.split("/", 3)[3:] == [branch] and each.startswith("refs/remotes/")
    ]
    if branch.startswith("-") or not (patterns[0] in found or len(remote) == 1):
        raise CooeeError(
            f"no branch {branch[:80]!r} to continue; `git branch` lists them", NOT_FOUND
        )
    ref = patterns[0] if patterns[0] in found else remote[0]
    return ref, found[ref]


async def pinned(base: Base, cwd: str, env: dict[str, str]) -> Base:
    """For a start that waits, since the person may check out another branch meanwhile. Beside a
    session, the ref is what it begins from if it has to do without that."""
    git = Git(cwd, env)
    try:
        commit = await git("rev-parse", "--verify", "HEAD")
    except CooeeError as error:
        if base.ref:
            return base
        raise CooeeError(f"a worktree needs a git repository with a commit ({error})") from None
    here = await git("symbolic-ref", "--quiet", "HEAD", accept=1) or commit
    return structs.replace(base, ref=base.ref or here)


async def resolve(sessions: Sessions, base: Base, cwd: str, env: dict[str, str]) -> making.Start:
    if base.session:
        if not (live := sessions.by_id.get(base.session)):
            raise CooeeError("the session that it was to build on has been removed", NOT_FOUND)
        return await _on_work_of(sessions, live, env)
    source = base.ref if base.ref.startswith(_HEADS) else "" if base.ref else None
    if base.branch:
        tip, _ = await _find_branch(Git(cwd, env), base.branch)
        return making.Start(tip, source, continues=base.branch)
    return making.Start(base.ref or "HEAD", source)


async def _on_work_of(sessions: Sessions, live: LiveSession, env: dict[str, str]) -> making.Start:
    """It gets the same base as the other, whose own branch goes once that is merged."""
    tree, change = live.session.worktree, await changes.of(sessions.paths, live)
    if tree and (doing := measuring.under_way(tree.own)):
        raise CooeeError(f"{live.session.name!r} is in the middle of a {doing}; finish that first")
    if not (commit := change.head):
        raise CooeeError(f"the repository of {live.session.name!r} has no commit")
    if change.tree != change.head_tree:
        async with locks.of(change.shared):
            commit = await _commit_work(live, await changes.of(sessions.paths, live), env)
        sessions.trees.refresh(live)
    if tree:
        return making.Start(commit, tree.source, builds_on=[*tree.builds_on, tree.branch])
    return making.Start(commit, await change.git("symbolic-ref", "--quiet", "HEAD", accept=1))


async def _commit_work(live: LiveSession, change: changes.Change, env: dict[str, str]) -> str:
    """The session's own branch gets the commit too, unless it is at work. With a history in
    common, either of the two can be merged first, and the other does not conflict with it."""
    head, message = str(change.head), one_line(live.session.name) + "\n"
    if change.tree == change.head_tree:
        return head
    await changes.copy_to_repository(change)
    git = Git.of_repository(change.shared, env)
    try:
        signs = await git("config", "--type=bool", "commit.gpgSign", accept=1) == "true"
        options = *["--gpg-sign"] * signs, "-p", head
        commit = await git("commit-tree", *options, change.tree, given=message)
    except CooeeError:  # the person has no identity, or their key is locked
        commit = await comparing.own_commit(git, change.tree, head, message=message)
    it, tree = live.session, live.session.worktree
    is_at_rest = not (live.ledger.in_turn or it.state in ("working", "waiting", "unknown"))
    if tree and is_at_rest and not tree.continued and os.path.isdir(tree.path):
        theirs = Git(tree.path, env, tree.own)
        if await theirs("symbolic-ref", "--quiet", "HEAD", accept=1) == _HEADS + tree.branch:
            await theirs("update-ref", "-m", "commit: cooee run --base", "HEAD", commit, head)
            await theirs("reset", "--quiet")
    return commit
