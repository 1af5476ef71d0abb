"""The web server and its page. It runs in the daemon's process, and sees only a `Backend`."""
