"""Knowing a slow shell command before it starts."""
