"""A git worktree and a branch of a session's own."""
