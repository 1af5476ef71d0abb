"""Sending an alert, by Web Push or Apprise."""
