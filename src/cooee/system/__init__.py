"""Paths, locks and processes: all that differs between Linux and macOS."""
