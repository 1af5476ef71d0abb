import json
import re

from hypothesis import given
from hypothesis import strategies as st

from cooee.agents.claude import hooks

TRIGGERS = ["cargo", "next", "c++", "bäck", 'q"']
PIECES = st.sampled_from([*TRIGGERS, "car", "go", "ext", '"', "\\", "\n", " ", '"command":"', "é"])


def waits(command, triggers=TRIGGERS):
    body = {"cwd": "/cargo", "tool_input": {"command": command, "description": "cargo"}}
    pattern = hooks.bash_route(triggers)["/bash"].only
    return bool(re.search(pattern, json.dumps(body, ensure_ascii=False)))


@given(st.lists(PIECES).map("".join))
def test_a_bash_call_waits_for_the_daemon_only_if_its_command_holds_a_trigger(command):
    assert waits(command) == any(word in command for word in TRIGGERS)
    assert not waits(command, [])


def test_a_command_too_long_to_search_waits():
    assert waits("x" * 20_000)
