from tests.real.agent import Agent


class Pi(Agent):
    name = "pi"
