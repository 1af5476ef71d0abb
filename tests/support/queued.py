"""A full house, and three starts that wait."""

from tests.support import echoing


def start(cooee):
    cooee.configure("max_working = 1")
    cooee.sh("cat", name="busy")
    for name in ("one", "two", "three"):
        echoing.start(cooee, name, f"Task {name}")


def names(cooee):
    return [it["name"] for it in cooee.client.sessions() if it["waits"]]
