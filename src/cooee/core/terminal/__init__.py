"""What a program says through its terminal, and what may be typed at it."""
