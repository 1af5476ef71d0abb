"""Giving what a host sent its place here, as `box/…`. It has the right types by now, and is checked
for all else that front ends take for granted. Each fault is a `ValueError`."""

import re
from typing import Any

from msgspec import structs

from cooee.core import limits, records
from cooee.core.landing import link_in
from cooee.core.text import one_line, visible
from cooee.daemon.hosts.protocol import Entry
from cooee.wire import events

_ID = re.compile(r"(ask:)?[0-9A-Za-z_-]{1,64}")
_SGR = re.compile(r"(\x1b\[[0-9;:]*m)")
_SHARED_CAUSES = "outage:", "rate_limit:", "usage_limit:"
_LIMITS = 50
_LATEST = 1e11  # seconds; a later time breaks the calendar


def _check(*numbers: float | None, below: float = _LATEST) -> None:
    if not all(each is None or abs(each) < below for each in numbers):
        raise ValueError("a number is out of range")


def _check_session(it: records.Session) -> None:
    _check(it["created_at"], it["changed_at"], it["failure"]["retry_at"] if it["failure"] else None)
    _check(*(each["since"] for each in it["stalls"]))
    _check_usage(it["usage"])
    if not 0 < it["terminal"] < 1 << 32:
        raise ValueError("a terminal's number is out of range")


def _check_usage(it: records.Usage | records.UsageSum) -> None:
    _check(it["input_tokens"], it["output_tokens"], it["cost_usd"], below=1e18)


def _check_ask(it: records.Ask) -> None:
    _check(it["elapsed_seconds"])
    if not it["questions"] or any(len(q["options"]) != len(q["hints"]) for q in it["questions"]):
        raise ValueError("an ask's questions do not fit together")
    if len(it["effects"]) != len(it["options"]):
        raise ValueError("an ask's effects do not fit its options")


def _check_steps(steps: list[records.Step]) -> None:
    for each in steps:
        _check(each["started_at"], each["ended_at"])


def check_stored(key: str, it: Entry) -> None:
    """It was checked when it came, but a field that it lacks has now got an empty value."""
    if session := it.row["session"]:
        _check_session(session)
    for ask in filter(None, (it.row["ask"], *it.asks)):
        _check_ask(ask)
    if it.row["key"] != key or (session and session["id"] != key):
        raise ValueError("a row's key is not its own")


class Naming:
    def __init__(self, host: str) -> None:
        self._host = host

    def id(self, given: str) -> str:
        if not _ID.fullmatch(given):
            raise ValueError(f"{given[:40]!r} is not an id")
        return f"{self._host}/{given}"

    def name(self, given: str) -> str:
        return f"{self._host}/{one_line(given[:400])}"

    def session(self, it: records.Session) -> records.Session:
        _check_session(it)
        return {
            **it,
            "id": self.id(it["id"]),
            "name": self.name(it["name"]),
            "parent": it["parent"] and self.id(it["parent"]),
            "waits": it["waits"] and self._waits(it["waits"]),
            "agent": one_line(it["agent"][:40]),
            "summary": one_line(it["summary"][:400]),
            "note": it["note"] and one_line(it["note"][:1000]),
            "worktree": it["worktree"] and self._worktree(it["worktree"]),
            "group": it["group"] and self.id(it["group"]),
            "model": it["model"] and one_line(it["model"][:100]),
            "limits": list(map(self.limit, it["limits"][:_LIMITS])),
            "host": self._host,
            "reachable": True,
        }

    def _waits(self, it: records.Waits) -> records.Waits:
        return {**it, "after": list(map(self.id, it["after"]))}

    def _worktree(self, it: records.Worktree) -> records.Worktree:
        shared: list[records.Overlap] = [
            {**each, "session": self.id(each["session"]), "name": self.name(each["name"])}
            for each in it["shared_files"]
        ]
        overlaps, link = list(map(self.id, it["overlaps"])), link_in(it["pull_request"] or "")
        return {**it, "overlaps": overlaps, "shared_files": shared, "pull_request": link}

    def limit(self, it: records.PlanLimit) -> records.PlanLimit:
        _check(it["used_percent"], it["resets_at"], it["reported_at"])
        agent, window = one_line(it["agent"][:40]), one_line(it["window"][:40])
        return {**it, "host": self._host, "agent": agent, "window": window}

    def usage_sum(self, it: records.UsageSum) -> records.UsageSum:
        _check_usage(it)
        day, agent = one_line(it["day"][:10]), one_line(it["agent"][:40])
        return {**it, "host": self._host, "day": day, "agent": agent}

    def ask(self, it: records.Ask) -> records.Ask:
        _check_ask(it)
        return {
            **it,
            "id": self.id(it["id"]),
            "session": None if it["session"] is None else self.id(it["session"]),
            "session_name": self.name(it["session_name"] or "a script"),
            "cause": self.cause(it["cause"], may_be_shared=it["kind"] == "failure"),
            "same": [],
            "tag": it["tag"] and one_line(it["tag"][:40]),
            "answered_by": it["answered_by"] and one_line(it["answered_by"][:40]),
        }

    def cause(self, given: str | None, may_be_shared: bool = True) -> str | None:
        """A provider's trouble reaches every machine. A login or a repository is one machine's."""
        if not given or (may_be_shared and given.startswith(_SHARED_CAUSES)):
            return given
        return f"{self._host}/{given}"

    def job(self, it: records.Job) -> records.Job:
        _check(it["elapsed_seconds"], it["quiet_seconds"], it["deadline"])
        names = self.id(it["id"]), self.id(it["session"]), self.name(it["session_name"])
        return {**it, "id": names[0], "session": names[1], "session_name": names[2]}

    def turn(self, it: records.Turn) -> records.Turn:
        _check(it["started_at"], it["ended_at"])
        _check_steps(it["steps"] or [])
        return {**it, "card": it["card"] and self.ask(it["card"])}

    def hit(self, it: records.Hit) -> records.Hit:
        _check(it["started_at"])
        session, name = self.id(it["session"]), self.name(it["session_name"])
        snippet = one_line(it["snippet"][:1000])
        return {**it, "session": session, "session_name": name, "snippet": snippet}

    def queued_prompt(self, it: records.QueuedPrompt) -> records.QueuedPrompt:
        note = it["note"] and one_line(it["note"][:1000])
        return {**it, "text": visible(it["text"]), "note": note}

    def entry(self, it: Entry, now: float) -> Entry:
        row, session, ask = it.row, it.row["session"], it.row["ask"]
        _check(row["rank"][1], it.listed_until)
        _check(row["rank"][0], below=1 << 53)
        if row["key"] != (session["id"] if session else ask and f"ask:{ask['id']}"):
            raise ValueError("a row's key is not its own")
        row = {
            **row,
            "key": self.id(row["key"]),
            "session": session and self.session(session),
            "ask": ask and self.ask(ask),
        }
        asks, jobs = list(map(self.ask, it.asks)), list(map(self.job, it.jobs))
        return Entry(row, asks, jobs, it.listed_until, now)

    def event(self, it: events.Event) -> events.Event:
        match it:
            case events.Asked(ask_id=str(ask)):
                named = self.id(ask)
                own = named if it.id == ask else it.id
                return structs.replace(it, ask_id=named, id=own, cause=self.cause(it.cause))
            case events.AskSettled() | events.AskChanged():
                return structs.replace(it, ask_id=self.id(it.ask_id))
            case events.SessionChanged():
                return structs.replace(it, session=self.id(it.session), name=self.name(it.name))
            case events.SessionRemoved() | events.Stepped():
                return structs.replace(it, session=self.id(it.session))
        return it

    def result(self, kind: Any, it: Any) -> Any:
        match kind:
            case records.Session | records.Started:
                return self.session(it)
            case records.Member:
                _check(it["seconds"])
                return {**it, "session": self.session(it["session"])}
            case records.Dropped:
                return {**it, "session": self.id(it["session"]), "name": self.name(it["name"])}
            case records.Ask:
                return self.ask(it)
            case records.Rule:
                _check(it["expires_at"], it["uses"])
                return {**it, "id": self.id(it["id"]), "host": self._host}
            case records.Job:
                return self.job(it)
            case records.Turn:
                return self.turn(it)
            case records.QueuedPrompt:
                return self.queued_prompt(it)
            case records.Turns:
                turns = list(map(self.turn, it["turns"]))
                return {**it, "session": self.id(it["session"]), "turns": turns}
            case records.Steps:
                _check(it["thinking_since"])
                _check_steps(it["steps"])
            case records.Leftover:
                _check(it["expires_at"])
            case records.Hits:
                return {**it, "hits": list(map(self.hit, it["hits"][: limits.HITS]))}
            case records.Answered:
                return {**self.turn(it), "session": self.id(it["session"])}
            case records.Diff | records.SentPrompt:
                return {**it, "session": self.id(it["session"])}
            case records.UsageReport:
                sums, plans = map(self.usage_sum, it["sums"]), map(self.limit, it["limits"])
                return {"sums": list(sums), "limits": list(plans), "warnings": []}
            case records.Output:
                return {**it, "text": visible(it["text"])}
            case records.Picture:  # colours, and no other sequence
                parts = enumerate(_SGR.split(it["text"]))
                return {
                    **it,
                    "text": "".join(each if at % 2 else visible(each) for at, each in parts),
                }
            case records.Detail:
                turns, recap = list(map(self.turn, it["turns"])), map(one_line, it["recap"])
                ask = it["ask"] and self.ask(it["ask"])
                return {
                    "turns": turns,
                    "recap": list(recap),
                    "ask": ask,
                    "before_turns": list(map(one_line, it["before_turns"])),
                    "queue": list(map(self.queued_prompt, it["queue"])),
                }
        if isinstance(it, list):
            return [self.result(kind.__args__[0], each) for each in it]
        return it
