"""Installs the newest release of each agent into a folder of its own, for `make newest`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cooee.agents import REAL

ROOT = Path(__file__).parents[1]


def install(folder):
    pinned = json.loads((ROOT / "tests/real/package.json").read_text())
    pinned["dependencies"] = {agent.package: "latest" for agent in REAL.values()}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps(pinned))
    (folder / "node").symlink_to(ROOT / ".agents/node")
    env = os.environ | {"PATH": f"{folder}/node/bin:{os.environ['PATH']}"}
    quietly = "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"
    subprocess.run(["npm", "install", *quietly], cwd=folder, env=env, check=True)
    (folder / "installed").touch()
    for agent in REAL.values():
        found = json.loads((folder / "node_modules" / agent.package / "package.json").read_text())
        print(f"{agent.name} {found['version']} (pinned: {agent.tested})")


if __name__ == "__main__":
    install(ROOT / sys.argv[1])
