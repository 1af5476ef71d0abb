"""What is done to a session: starting, sending, waking, stopping and removing."""
