"""Reviewing a change: its files, its patch, what has been seen, and the notes on it."""
