import os
import sys

from cooee.system import processes


def test_a_process_is_known_again_by_the_calls_that_macos_uses(monkeypatch):
    """One of them is private to psutil, which has it on Linux too."""
    monkeypatch.setattr(sys, "platform", "darwin")
    own = processes.identify(os.getpid())
    assert processes.alive(own) and not processes.alive(type(own)(own.pid, own.started + 1))
