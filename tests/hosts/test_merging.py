from tests.support.repositories import Git


def test_a_hosts_worktree_is_merged_there(cooee, joined):
    git = Git(joined.project, joined.env).init({"a": "one\n"})
    git("config", "user.name", "Person")
    git("config", "user.email", "person@example.com")
    start = "run", "--host", "box", "--cwd", str(joined.project), "--worktree", "--name", "one"
    cooee(*start, "--", "sh", "-c", "echo two > a")
    cooee("wait", "box/one")
    inside = cooee.sh("cooee merge box/one -m Mine; cat")
    cooee.shows(inside, "inside a session cannot merge")
    assert cooee("merge", "box/one", "-m", "Two", "--rm").startswith("Merged into main")
    assert git("log", "--format=%s") == "Two\nFirst\n" and git("branch") == "* main\n"
