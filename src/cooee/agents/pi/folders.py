"""Where pi keeps its settings, extensions and conversations."""

import os
import re
from collections.abc import Mapping
from pathlib import Path


def agent_folder(env: Mapping[str, str]) -> Path:
    home = env.get("HOME") or os.path.expanduser("~")
    return Path(
        re.sub(r"^~(?=/|$)", lambda _: home, env.get("PI_CODING_AGENT_DIR") or "~/.pi/agent")
    )
