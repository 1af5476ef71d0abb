from tests.support.repositories import Git


def test_a_hosts_worktrees_warn_are_counted_and_are_cleaned_up(cooee, joined):
    git = Git(joined.project, joined.env).init({"a": "first\n"})
    for name in ("one", "two"):
        start = "run", "--host", "box", "--cwd", str(joined.project), "--worktree", "--name", name
        cooee(*start, "--", "sh", "-c", f"echo {name} > a")
        tree = cooee.json("wait", f"box/{name}", "--for", "done")["worktree"]
    assert tree["overlaps"] == [cooee.client.session("box/one")["id"]]
    cooee.until(lambda: cooee.client.call("session/counts")["review"] == 2)
    assert "[overlaps box/two]" in cooee("ls")
    assert "refs/cooee/discarded/one-" in cooee("rm", "--discard", "box/one")
    git.commit({}, cwd=joined.project / tree["path"])
    git("merge", tree["branch"])
    assert cooee("rm", "--merged") == "removed box/two"
    assert "discarded work, kept until" in cooee("worktrees", "--host", "box")
