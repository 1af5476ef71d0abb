"""Presets that change the same file, each in its own way."""

from tests.support.repositories import Git

PRESETS = """
presets.short = ["sh", "-c", "echo short > a"]
presets.long = ["sh", "-c", "seq 3 > a"]
"""


def repository(cooee):
    git = Git(cooee.project, cooee.env).init({"a": "one\n"})
    git("config", "user.name", "Person")
    git("config", "user.email", "person@example.com")
    return git
