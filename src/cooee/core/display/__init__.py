"""Facts put into words, the same for every front end."""
