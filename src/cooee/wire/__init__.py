"""The event wire: frames, fields and events, with no I/O."""
