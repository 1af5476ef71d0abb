import json

from cooee.core.asks.next_step import INSTRUCTION
from tests.support.model import say

ANSWER = "The rows are archived.\n\n[irreversible] Which table goes? Both are backed up.\n- `old_users`\n- Neither"


def test_the_answer_to_a_tagged_question_is_the_next_prompt(cooee, claude, model):
    model.on("archive the rows", say(ANSWER))
    chat = claude.chat("archive the rows")
    session, [ask] = chat.done()["id"], cooee.json("asks")
    assert (ask["kind"], ask["tag"], ask["options"]) == (
        "next_step",
        "irreversible",
        ["old_users", "Neither"],
    )
    assert INSTRUCTION.partition('"')[0] in json.dumps(model.requests[0])
    cooee.kill_daemon()
    assert cooee("answer", ask["id"], "--choice", "1") == "answered: old_users"
    cooee.wait(session, "done")
    assert model.texts().count("old_users") == 1
    first, second = cooee.json("log", session)
    assert (first["answer"], first["prose"]) == (ANSWER, "The rows are archived.")
    assert (first["card"]["question"], first["card"]["answer"]) == (
        "Which table goes?",
        "old_users",
    )
    assert (second["prompt"], second["origin"]) == ("old_users", "person")
    dismiss_spends_no_turn(cooee, chat, model)


def dismiss_spends_no_turn(cooee, chat, model):
    ask = chat.ask("archive some more", say(ANSWER))
    cooee("dismiss", ask["id"])
    assert (cooee.client.asks(), len(model.requests), chat.record()["queued"]) == ([], 3, 0)
