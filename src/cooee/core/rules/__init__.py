"""Standing permissions: reading a command, and whether the person's rules cover it."""
