"""Whether the page is served, and which devices are paired."""
