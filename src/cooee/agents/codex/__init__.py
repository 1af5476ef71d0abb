"""Codex: its own terminal UI on a private app-server, with cooee as the second client."""
