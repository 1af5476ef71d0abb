"""The method table, which serves the socket and the generated reference."""

from cooee.daemon.methods import asks, conversations, daemon, jobs, sessions, view
from cooee.daemon.methods.table import METHODS

__all__ = ["METHODS", "asks", "conversations", "daemon", "jobs", "sessions", "view"]
