"""The typed Python client, and attach."""
