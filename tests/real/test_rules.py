"""One answer for every agent, and what a rule leaves to each agent's own settings."""

import json
from pathlib import Path

from cooee.client import events
from cooee.wire.events import Asked, SessionChanged
from tests.real.chat import Chat
from tests.real.pi import shell
from tests.support import asking
from tests.support.model import bash, call, say

COMMAND = "touch ran"


def runs_unasked(cooee, chat, prompt, reply):
    after = cooee.client.call("daemon/status")["seq"]
    chat.send(prompt, reply, say("Done."))
    with cooee.wire() as wire:
        for frame in events.read(wire, after):
            assert not isinstance(event := frame.event, Asked), event
            if isinstance(event, SessionChanged) and event.session == chat.id:
                assert event.state != "waiting"
                if event.state == "done" and chat.turns("prompt", "outcome")[-1:] == [
                    (prompt, "completed")
                ]:
                    return


def is_left_to_the_person(cooee, chat, prompt, reply):
    ask = chat.ask(prompt, reply, say("Not done."))
    assert (ask["state"], ask["kind"]) == ("open", "permission")
    refusal = None if ask["offer"] else cooee.fails("answer", ask["id"], "--always")
    cooee.client.call("ask/answer", ask=ask["id"], text="no")
    chat.done()
    return refusal


def test_one_answer_lasts_for_all_three_agents(cooee, model, claude, codex, pi):
    def start(agent, **options):
        session = cooee.start(agent.name, *agent.arguments, **options)
        return Chat(cooee, model, cooee.wait(session, "idle")["id"])

    def has_run(chat):
        return (Path(chat.record()["cwd"]) / "ran").exists()

    asking.repository(cooee.project)
    codex.turn_off_animations()
    pi.ask_before_everything()
    replies = {claude: bash, codex: codex.guarded, pi: shell}
    chats = {agent: start(agent, worktree=True) for agent in replies}
    for agent, chat in chats.items():
        chat.send(f"{agent.name} goes first", replies[agent](COMMAND), say("Done."))
    asks = cooee.open_asks(3)
    assert len({ask["cause"] for ask in asks}) == 1
    cooee.kill_daemon()
    view = cooee.terminal(size=(120, 40))
    view.shows("3 sessions")
    view.type("a")
    assert sorted(cooee.settled(ask)["answered_by"] for ask in asks) == ["rule", "rule", "view"]
    view.shows("Allowed for 8 hours")
    view.type("q")
    for chat in chats.values():
        assert cooee.wait(chat.id, "done", "idle") and has_run(chat)  # the view has seen one

    cooee.kill_daemon()
    fourth = start(pi, worktree=True)
    runs_unasked(cooee, fourth, "a newcomer", shell(COMMAND))
    assert has_run(fourth)
    for agent, chat in chats.items():
        Path(chat.record()["cwd"], "ran").unlink()
        runs_unasked(cooee, chat, f"{agent.name} again", replies[agent](COMMAND))
        assert has_run(chat)
        is_left_to_the_person(cooee, chat, f"{agent.name} more", replies[agent](f"{COMMAND}; rm x"))
    assert cooee.json("rule", "ls")[0]["uses"] == 6
    stranger = start(pi, cwd=asking.repository(cooee.project / "other"))
    is_left_to_the_person(cooee, stranger, "elsewhere", shell(COMMAND))
    assert not has_run(stranger)


def test_claudes_own_denials_stand_and_edits_stay_in_the_worktree(cooee, model, claude):
    asking.repository(cooee.project)
    hook = {"type": "command", "command": "true"}
    claude.settings(
        permissions={"deny": ["Bash(touch denied)"], "ask": ["Bash(touch asked *)"]},
        hooks={"PermissionRequest": [{"matcher": "Edit", "hooks": [hook]}]},
    )
    (cooee.project / ".claude").mkdir()
    local = cooee.project / ".claude/settings.local.json"  # Claude reads it in worktrees too
    local.write_text(json.dumps({"permissions": {"ask": ["Bash(pwd)"]}}))
    cooee("rule", "add", "pwd")
    cooee("rule", "add", "--prefix", "touch")
    cooee("rule", "add", "--edits")
    chat = Chat(cooee, model, cooee.start("claude", *claude.arguments, worktree=True))
    tree = Path(cooee.wait(chat.id, "idle")["cwd"])

    runs_unasked(cooee, chat, "the denied one", bash("touch denied"))
    assert "say to ask" in is_left_to_the_person(cooee, chat, "ask me", bash("touch asked x"))
    assert "say to ask" in is_left_to_the_person(cooee, chat, "where", bash("pwd"))
    runs_unasked(cooee, chat, "write it", call("Write", file_path=f"{tree}/a.py", content="a\n"))
    settings = call("Write", file_path=f"{tree}/.mcp.json", content="{}")
    assert "no settings" in is_left_to_the_person(cooee, chat, "set it up", settings)
    edit = call("Edit", file_path=f"{tree}/a.py", old_string="a", new_string="b")
    assert "hook of yours" in is_left_to_the_person(cooee, chat, "change it", edit)
    assert sorted(it.name for it in tree.iterdir()) == [".git", "a.py"]
    assert (tree / "a.py").read_text() == "a\n"
