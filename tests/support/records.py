"""Stored records, for tests that need one and care about few of its fields."""

from cooee.core.model import Session


def session(**fields):
    usual = {"id": "s", "terminal": 1, "name": "s", "named": True, "agent": "plain", "cwd": "/"}
    return Session(**{**usual, "command": ["x"], "created_at": 0, "changed_at": 0, **fields})
