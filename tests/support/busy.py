"""A session of the demo's agent, with prompts that wait behind a turn."""

import sys

from cooee.agents.demo import program


def start(cooee, *queued, name="busy"):
    """A turn whose prompt begins with "slow" lasts until it is interrupted."""
    session = cooee.start(sys.executable, __file__, agent="demo", name=name, prompt="slow")
    cooee.wait(session, "working")
    for text in queued:
        assert cooee.client.send(session, text)["status"] == "queued"
    return session


def turns(cooee, session):
    return [(each["prompt"], each["outcome"]) for each in cooee.client.turns(session)]


if __name__ == "__main__":
    read, tool, prompts = program._read_prompt, program.Stage.tool, []
    program._read_prompt = lambda: prompts.append(read()) or prompts[-1]
    program.Stage.tool = lambda stage, text, _: tool(
        stage, text, 3600 * prompts[-1].startswith("slow")
    )
    program.main("")
