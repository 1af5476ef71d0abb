"""Shell commands that run in the background for a session."""
