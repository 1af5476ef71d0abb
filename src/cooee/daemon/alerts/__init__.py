"""Telling the person who is away: what is due, and where it goes."""
