"""Asks: their states, reading an answer, finding a next step, and the alerts for them."""
