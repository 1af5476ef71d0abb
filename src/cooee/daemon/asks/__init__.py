"""Finding, answering and dismissing asks, and raising one for a script."""
