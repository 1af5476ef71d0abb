"""The one process for each user that decides everything."""
