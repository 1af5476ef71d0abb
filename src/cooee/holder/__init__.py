"""The per-session process: it keeps things alive and decides nothing.

Old holders outlive upgrades, so all is imported at start, and from the standard library only.
docs/design.md describes the protocol and the files.
"""

PROTOCOL = 1
FILES = 1
QUEUED_FILE = "queued.json"  # while it is in a session's folder, the program has never run
