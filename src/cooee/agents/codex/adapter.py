"""Codex's state, turns and prompts."""

from cooee.agents.plain import Plain


class Codex(Plain):
    NAME = "codex"
    PROGRAMS = ("codex",)
