"""One session: the phases of its life, and its turns, prompts and jobs."""
