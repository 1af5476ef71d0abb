"""Landing a session's change on the branch that it came from."""
