"""The policy that a company's device management has put on a Mac."""

import contextlib
import os
import pwd
from pathlib import Path

FOLDER = Path("/Library/Managed Preferences")


def files(domain: str) -> list[Path]:
    """Those that exist for an app, the user's before the machine's."""
    folders = [FOLDER]
    with contextlib.suppress(KeyError):
        folders.insert(0, FOLDER / pwd.getpwuid(os.getuid()).pw_name)
    return [path for each in folders if (path := each / f"{domain}.plist").exists()]
