from tests.real.agent import Agent


class Codex(Agent):
    name = "codex"
