"""Three real agents change one repository, two of them the same line, and all of it lands."""

from tests.real.chat import Chat
from tests.support.model import say
from tests.support.phone import Phone
from tests.support.repositories import Git

LINK = "https://example.com/me/shop/pull/7"


def test_from_three_worktrees_to_one_branch(cooee, claude, codex, pi, model):
    git = Git(cooee.project, cooee.env).init({"greeting": "hello\n"})
    git("config", "user.name", "Person")
    git("config", "user.email", "person@example.com")
    cooee.configure("[worktree]\ncheck = '! grep -rs TODO greeting notes'\nfix_attempts = 1")
    phone, chats = Phone(cooee), {}
    for agent in (claude, codex, pi):
        session = cooee.start(agent.name, *agent.arguments, name=agent.name, worktree=True)
        chats[agent] = Chat(cooee, model, cooee.wait(session, "idle")["id"])

    def script(agent, cue, command):
        model.on(cue, agent.guarded(command), say("Done."))

    def allow():
        cooee.client.answer(cooee.open_asks()[0]["id"], "yes")

    def tree(agent):
        return cooee.client.wait(chats[agent].id, "done", jobs=True, timeout=60)["worktree"]

    for agent, command in (
        (claude, "echo hello, Ada > greeting"),
        (codex, "echo hello, Bob > greeting"),
    ):
        script(agent, f"greet, {agent.name}", command)
        cooee.client.send(agent.name, f"greet, {agent.name}")
        allow()
        assert tree(agent)["check"] == "passed"
    assert "[overlaps claude]" in (rows := cooee("ls")) and "[overlaps codex]" in rows

    # A failed check goes back by itself once, and then by the person's word.
    model.on("failed in your worktree", say("It looks fine to me."))
    script(pi, "take notes", "echo TODO > notes")
    cooee.client.send("pi", "take notes")
    allow()
    cooee.until(lambda: chats[pi].turns("outcome") == ["completed"] * 2)
    assert tree(pi)["check"] == "failed" and chats[pi].turns("origin") == ["person", "job"]
    chats[pi].reached_model("notes:TODO")
    script(pi, "failed in your worktree", "echo all done > notes")
    cooee("merge", "pi", "--mend")
    allow()
    assert tree(pi)["check"] == "passed"
    model.on("open a pull request", say(f"It is at {LINK}."))
    cooee("merge", "pi", "--pull-request")
    assert tree(pi)["pull_request"] == LINK and "[PR #7]" in cooee("ls")

    seen = phone.call("session/diff", session="claude")["tree"]
    phone.call("note/add", session="claude", path="greeting", line=1, text="End it with a stop")
    script(claude, "End it with a stop", "echo hello, Ada. > greeting")
    phone.call("note/send", session="claude")
    chats[claude].reached_model("greeting:1\n```\nhello, Ada\n```\nEnd it with a stop")
    assert "still working" in cooee.fails("merge", "claude", "-m", "Greet Ada")
    allow()
    tree(claude)
    assert "has changed since you saw it" in cooee.fails("merge", "claude", "-m", "Greet Ada")
    assert (now := phone.call("session/diff", session="claude")["tree"]) != seen
    phone.call("session/merge", session="claude", tree=now, message="Greet Ada")

    assert "conflicts with main in greeting" in cooee.fails("merge", "codex", "-m", "Greet Bob")
    mend = "git commit -am Bob; git merge main; echo hello, Ada and Bob. > greeting"
    script(codex, "conflicts with main in greeting", f"{mend}; git commit -am Both")
    phone.call("session/mend", session="codex")
    allow()
    assert tree(codex)["status"] == "ready"
    cooee("merge", "codex", "--squash", "-m", "Greet Bob")
    cooee("merge", "pi", "--squash", "-m", "Take notes")

    assert git("log", "--format=%s") == "Take notes\nGreet Bob\nGreet Ada\nFirst\n"
    assert (git.folder / "greeting").read_text() == "hello, Ada and Bob.\n"
    assert [tree(agent)["status"] for agent in chats] == ["merged"] * 3
