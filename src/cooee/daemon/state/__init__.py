"""Keeping state: the store, each session in memory, and the events of each change."""
