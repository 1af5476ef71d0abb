"""Other machines' sessions, mirrored over ssh. Each machine's daemon stays their only owner."""
