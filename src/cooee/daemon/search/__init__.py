"""Searching every prompt and answer."""
