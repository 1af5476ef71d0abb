"""Claude Code, through its hooks and OSC 7501."""
