"""What the new-session dialog holds, which is kept while it is closed."""

import os
import re
from dataclasses import dataclass, field

from cooee.core.records import Choices, Launcher
from cooee.core.text import one_line

_ON_A_HOST = re.compile(r"[\w.-]+:")


@dataclass
class Draft:
    folder: str
    task: str = ""
    agent: str = ""
    ticked: list[str] = field(default_factory=list)  # for a group, in place of `agent`
    tries: int = 1
    worktree: bool = False
    name: str = ""
    base: str = ""
    branch: str = ""
    after: str = ""
    tuning: dict[str, dict[str, str]] = field(default_factory=dict)  # each agent's model and mode
    touched: set[str] = field(default_factory=set)  # which the last choices do not replace
    offered: Choices | None = None

    @property
    def place(self) -> str:
        if _ON_A_HOST.match(self.folder):
            return self.folder
        return os.path.abspath(os.path.expanduser(self.folder))

    @property
    def members(self) -> list[str]:
        return [each for each in self.ticked or [self.agent] for _ in range(self.tries)]

    @property
    def has_worktree(self) -> bool:
        return self.worktree or len(self.members) > 1

    def launcher(self) -> Launcher | None:
        among = self.offered["launchers"] if self.offered else []
        return next((it for it in among if it["name"] == self.agent), None)

    def take(self, offered: Choices) -> None:
        """Its folder's last choices."""
        self.offered, names = offered, [it["name"] for it in offered["launchers"]]
        liked = [offered["agent"]] * ("agent" not in self.touched) + [self.agent, *names]
        self.agent = next((each for each in liked if each in names), self.agent)
        self.ticked = [each for each in self.ticked if each in names]
        if "worktree" not in self.touched and offered["worktree"] is not None:
            self.worktree = offered["worktree"]
        if "base" not in self.touched:
            self.base = offered["base"]
        own = {name: it for name, it in self.tuning.items() if f"tuning {name}" in self.touched}
        self.tuning = {
            it["name"]: own.get(it["name"], {"model": it["model"], "mode": it["mode"]})
            for it in offered["launchers"]
            if it["tunable"]
        }

    def wish(self) -> dict[str, object]:
        """The parameters of `view/start`."""
        agent, *others = self.members
        return {
            "agent": agent,
            "others": others,
            "task": self.task,
            "folder": self.place,
            "worktree": self.worktree,
            "tuning": {name: it for name, it in self.tuning.items() if name in self.members},
            "name": self.name.strip(),
            "base": self.base.strip() * self.has_worktree,
            "branch": self.branch.strip() * self.has_worktree,
            **({"after": [self.after.strip()]} if self.after.strip() else {}),
        }

    def summary(self) -> str:
        """All that is chosen among the options which are folded away."""
        words = [f"{len(self.members)} sessions"] * (len(self.members) > 1)
        for agent in dict.fromkeys(self.members):
            if told := ", ".join(filter(None, self.tuning.get(agent, {}).values())):
                words.append(f"{agent}: {told}" if self.ticked[1:] else told)
        wish = self.wish()
        for key, lead in (("name", "named"), ("branch", "on"), ("base", "from")):
            words += [f"{lead} {wish[key]}"] * bool(wish[key])
        words += [f"after {self.after}"] * ("after" in wish)
        return one_line(" · ".join(words))

    def started(self) -> None:
        self.task = self.name = self.base = self.branch = self.after = ""
        self.ticked, self.tries, self.touched = [], 1, set()
