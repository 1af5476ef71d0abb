"""How long an agent waits for a rule's answer."""

import os
import subprocess
import sys
import time
from statistics import median

from bench.asks import REST, consumer
from bench.report import Row
from cooee.wire.events import Asked, AskSettled

RULES = 1000
# It asks to run each line that it is given, and stamps its request and the reply.
AGENT = r"""
import os, sys, time
from cooee.agents.demo.program import _post, _tell
go, told = os.open(sys.argv[1] + ".go", os.O_RDWR), os.open(sys.argv[1] + ".told", os.O_RDWR)
_tell("ready")
while command := os.read(go, 100).decode():
    ask = {"kind": "permission", "options": ["Allow once", "Deny"], "detail_format": "command"}
    asked = time.monotonic()
    reply = _post("/ask", event="ask", text="Run this?", detail=command, **ask).getresponse()
    os.write(told, b"%f %f\n" % (asked, time.monotonic()))
    reply.read()
    _tell("settled")
"""


def rules(rig, repeats=200):
    subprocess.run(["git", "init", "-q", rig.folder], check=True)
    for number in range(RULES):
        rule = {"command": f"npm run task{number}", "prefix": number % 2 == 0}
        rig.client.call("rule/add", cwd=rig.folder, **rule)
    base, rounds = f"{rig.folder}/agent", []
    for ending in (".go", ".told"):
        os.mkfifo(base + ending)
    rig.client.start([sys.executable, "-c", AGENT, base], agent="demo", cwd=rig.folder, env=rig.env)
    with (
        open(base + ".go", "wb", buffering=0) as go,
        open(base + ".told") as told,
        consumer(rig) as (stream, answer),
    ):

        def stamps():
            asked, replied = map(float, told.readline().split())
            next(each for each in stream if isinstance(each, AskSettled))
            time.sleep(REST)
            return asked, replied

        for number in range(repeats):
            go.write(b"npm run other > log")  # no rule is offered for it, which would take time
            ask = next(each for each in stream if isinstance(each, Asked))
            received = time.monotonic()
            answer(ask.ask_id)
            to_subscriber = received - stamps()[0]
            go.write(b"npm run task%d -- web/a.test.js" % (2 * number))
            asked, replied = stamps()
            rounds.append((1000 * (replied - asked), 1000 * to_subscriber))
    by_rule, baseline = map(median, zip(*rounds, strict=True))
    what = f"A request to its rule's answer, with {RULES:,} rules"
    yield Row(what, by_rule, "an ask to a subscriber", baseline, "ms", 2)
