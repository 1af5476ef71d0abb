"""A scripted agent for the drill. It logs all that it is given, which is what the drill trusts."""

import fcntl
import json
import os
import random
import sys
import tty
from itertools import count

from cooee import Client, CooeeError
from cooee.agents.demo.program import _keys, _post, _tell

name, seed, channel = sys.argv[1:]
dice, numbers = random.Random(seed), count()
log = os.open(f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def note(*entry):
    os.write(log, json.dumps(entry).encode() + b"\n")


def question():
    text = f"{name} {os.getpid()} q{next(numbers)}"
    return text, [f"{text} {letter}" for letter in "abc"]


def insist(method, **params):
    params["request_id"] = f"{name} {next(numbers)}"
    while True:
        try:
            return Client().call(method, **params)
        except CooeeError as error:
            if error.code != 6:
                raise


def by_title():
    while not os.path.exists("enough"):
        text, options = question()
        print(f"\x1b]2;phux-ask:{text}?s={'|'.join(options)}\x07", end="", flush=True)
        note("answer", text, input())
    print("\x1b]2;\x07\x1b]7501;state=idle\x07", end="", flush=True)
    while True:
        note("answer", "nothing", input())


def act():
    text, options = question()
    if (kind := dice.choice(["hook", "hook", "script", "job"])) == "hook" or channel == "victim":
        held = _post("/ask", event="ask", kind="permission", text=text, options=options)
        note("answer", text, answer := json.load(held.getresponse())["answer"])
        held.close()
        _tell("settled", text=answer)
    elif kind == "script":
        ask = insist("ask/create", question=text, options=options)
        note("answer", text, insist("ask/wait", ask=ask["id"])["answer"])
        insist("ask/close", ask=ask["id"], received=True)
    else:
        job = insist("process/start", command=["sh", "-c", f"echo {text} >> jobs"])
        note("job", text, job["id"])


def by_hooks():
    tty.setcbreak(0)
    print("\x1b[?2004h", end="")
    _tell("ready")
    draft = ""
    while True:
        print("\r\x1b[K❯ ", end="", flush=True)
        for key in _keys():
            if key not in "\r\n":
                draft += key.removeprefix("\x1b[200~").removesuffix("\x1b[201~")
                continue
            _tell("prompt", text=draft)  # first, as a real agent does, since it may be killed
            note("prompt", draft)
            if not draft.startswith("Background job"):
                act()
            _tell("answer", text="Done.")
            draft = ""


try:
    fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    note("twin", name)
by_title() if channel == "title" else by_hooks()
