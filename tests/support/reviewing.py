"""A scripted agent in a worktree, with a change to review."""

import sys
from pathlib import Path

from tests.support.repositories import Git

BEFORE = "".join(f"def step_{n}():\n    return {n}\n\n\n" for n in range(1, 11))
AFTER = BEFORE.replace("return 5", 'return "<b>[five]"')  # on line 18


class Reviewed:
    def __init__(self, cooee, files=None):
        self.cooee = cooee
        self.git = Git(cooee.project, cooee.env).init({"app.py": BEFORE, **(files or {})})
        program = sys.executable, "-m", "cooee.agents.demo.program", "", 0
        self.id = cooee.start(*program, agent="demo", name="work", worktree=True)
        self.folder = Path(cooee.wait(self.id, "idle")["cwd"])

    def write(self, files):
        self.git.write(files, self.folder)

    def call(self, method, **params):
        return self.cooee.client.call(method, session=self.id, **params)

    def prompt(self):
        return self.cooee.until(lambda: self.cooee.client.turns(self.id))[-1]["prompt"]
