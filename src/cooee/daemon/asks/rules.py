"""The person's rules: making and revoking them, and answering the permissions that they cover.

A new permission is answered in the change that opens it, so nothing ever sees it open.
"""

import logging
import secrets
from contextlib import suppress

from msgspec import DecodeError, Struct, json, structs

from cooee.core import limits, records
from cooee.core.actor import Actor
from cooee.core.asks import subjects
from cooee.core.asks.ledger import RULE, TERMINAL, too_late
from cooee.core.display.rules import seconds
from cooee.core.errors import NOT_FOUND, TOO_LARGE, CooeeError
from cooee.core.model import Answer, Ask, Session
from cooee.core.rules import matching, offers
from cooee.core.rules.rule import Rule
from cooee.core.session import recap
from cooee.daemon.asks import answering
from cooee.daemon.sessions.registry import Sessions
from cooee.daemon.state.live import AskOwner, LiveSession
from cooee.daemon.state.store import Store
from cooee.daemon.state.stored_dict import StoredDict
from cooee.system import repositories

log = logging.getLogger(__name__)
_USES, _ALLOWED = "rule_uses", "allowed"
_KEPT_ALLOWED = 500


class _Allowed(Struct):
    """How often in a row the person has allowed the asks of one cause."""

    times: int = 0
    at: float = 0


class Rules:
    def __init__(self, store: Store, sessions: Sessions) -> None:
        self._store, self._sessions, self._clock = store, sessions, sessions.clock
        self._rules = StoredDict(store, "rules", Rule)
        self._index = matching.Index()
        for rule in self._rules.values():
            with suppress(CooeeError):  # this version is stricter than the one that made it
                self._index[matching.key_of(rule)] = rule

    # What the person does

    def add(self, actor: Actor, rule: Rule, duration: str) -> Rule:
        """One that is there already keeps its id and its count, and gets the new duration."""
        actor.require_person("make a rule")
        key, span = matching.key_of(rule), seconds(duration)
        for old in [each for each in self._index.values() if not each.stands(self._clock.time())]:
            self._drop(old)
        same = self._index.get(key)
        if not same and len(self._rules) >= limits.RULES:
            raise CooeeError(f"the limit of {limits.RULES} rules is reached; remove one", TOO_LARGE)
        rule = structs.replace(
            rule,
            id=same.id if same else secrets.token_hex(4),
            expires_at=None if span is None else self._clock.time() + span,
        )
        self._index[key] = self._rules.put(rule.id, rule)
        return rule

    async def always(
        self,
        actor: Actor,
        owner: AskOwner,
        ask: Ask,
        given: answering.Given,
        prefix: str | None,
        duration: str,
    ) -> Ask:
        """Makes the rule, allows the ask as the person, and has the rule answer its likes."""
        actor.require_person("make a rule")
        is_repeat = ask.given and ask.given.attempt == given.key
        if ask.state != "open" and not is_repeat:
            raise too_late(ask)
        given.text = subjects.option_with(ask, "allow_once")
        is_known = ask.subject and ask.subject.tool != "other" and given.text
        if not (ask.subject and is_known and isinstance(owner, LiveSession)):
            raise CooeeError("only a permission for a command or an edit can be allowed always")
        if not is_repeat:
            if not (tree := _tree(owner.session, ask)):
                raise CooeeError("a rule covers only what stays inside a session's git repository")
            self.add(actor, offers.rule_for(ask.subject, tree, prefix), duration)
            answering.accept(actor, owner, ask, given)
        self.settle_open()
        return await answering.answer(actor, owner, owner.current(ask), given)

    def settle_open(self) -> None:
        for live in list(self._sessions.by_id.values()):
            for ask in [each for each in live.asks.live.values() if each.state == "open"]:
                if answer := self._answer(live, ask, _tree(live.session, ask)):
                    try:
                        with live.change():
                            live.asks.accept(live.asks.live[ask.id], answer)
                    except Exception:  # it stays with the person, and the others go on
                        log.exception("a rule could not answer ask %s", ask.id)

    def remove(self, actor: Actor, wanted: str) -> records.Rule:
        actor.require_person("remove a rule")
        found = [each for each in self._rules.values() if wanted and each.id.startswith(wanted)]
        if not found:
            raise CooeeError(f"no rule {wanted[:80]!r}; `cooee rule ls` lists them", NOT_FOUND)
        if found[1:]:
            raise CooeeError(f"{wanted!r} begins the id of {len(found)} rules; give more of it")
        shown = self.show(found[0])
        self._drop(found[0])
        return shown

    def _drop(self, rule: Rule) -> None:
        """It stops answering even if the disk is full."""
        with suppress(CooeeError):
            self._index.pop(matching.key_of(rule), None)
        self._rules.drop(rule.id)
        self._store.drop_entry(_USES, rule.id)

    def standing(self) -> list[Rule]:
        return [each for each in self._rules.values() if each.stands(self._clock.time())]

    def show(self, rule: Rule) -> records.Rule:
        return {
            "id": rule.id,
            "repository": rule.repository,
            "command": rule.command,
            "prefix": rule.prefix,
            "sandboxed": rule.sandboxed,
            "expires_at": rule.expires_at,
            "uses": self._uses(rule.id),
            "host": None,
        }

    # Inside a session's change

    def take_new(self, live: LiveSession) -> None:
        """Before its adapter acts."""
        asks = live.asks
        for ask in [each for each in asks.changed.values() if asks.is_new(each) and each.subject]:
            tree = _tree(live.session, ask)
            if tree:
                ask.cause = ask.cause or subjects.cause(
                    ask, live.session, tree.repository, tree.top
                )
            if answer := self._answer(live, ask, tree):
                asks.accept(ask, answer)
                ask.quiet = True
            elif tree and ask.subject:
                with suppress(OSError, ValueError):
                    ask.offer = offers.offer(ask.subject, tree, self._allowed(ask).times)

    def count_settled(self, live: LiveSession) -> None:
        """In the commit that settles an ask, so each counts once."""
        for ask in live.asks.changed.values():
            if not ask.subject or ask.live:
                continue
            if ask.given and ask.given.rules:
                if live.asks.was[ask.id] in (None, "open", "delivering"):
                    recap.note_rule(live.session, ask.subject)
                    for rule in filter(self._rules.__contains__, ask.given.rules):
                        self._store.put_entry(_USES, rule, self._uses(rule) + 1)
            elif ask.offer and ask.cause and ask.state == "answered" and ask.answer:
                self._count_decision(ask, ask.cause, live.asks.now)

    def _count_decision(self, ask: Ask, cause: str, now: float) -> None:
        before = self._allowed(ask)
        if ask.created_at <= before.at:  # one card, for several agents, is one time
            return
        label = ask.given.picks[0][0] if ask.given else ask.answer or ""
        effect = subjects.effect_of(ask, label)
        allows = effect != "deny" if effect else ask.answered_by == TERMINAL and label == "Allow"
        counted = _Allowed(before.times + 1 if allows else 0, now)
        self._store.put_latest_entry(_ALLOWED, cause, counted, _KEPT_ALLOWED)

    def _answer(self, live: LiveSession, ask: Ask, tree: matching.Tree | None) -> Answer | None:
        option = subjects.option_with(ask, "allow_once")
        if not (tree and ask.subject and ask.kind == "permission" and option):
            return None
        try:
            rules = [it.id for it in self._index.covering(ask.subject, tree, self._clock.time())]
            answer = Answer(option, [[option]], by=RULE, attempt=f"rule:{ask.id}", rules=rules)
            live.adapter.check_answer(ask, answer)
        except (OSError, ValueError, CooeeError):  # such as a path that cannot be looked at
            return None
        return answer if rules else None

    def _uses(self, rule_id: str) -> int:
        stored = self._store.entry(_USES, rule_id) or ""
        return int(stored) if stored.isdecimal() else 0

    def _allowed(self, ask: Ask) -> _Allowed:
        try:
            return json.decode(self._store.entry(_ALLOWED, ask.cause or "") or "{}", type=_Allowed)
        except DecodeError:
            return _Allowed()


def _tree(session: Session, ask: Ask) -> repositories.Tree | None:
    """The session's own for an edit. A command may run in any of the same repository's."""
    if not ask.subject:
        return None
    try:
        own = repositories.tree_of(session.cwd)
        if not own or ask.subject.tool != "command" or ask.subject.folder == session.cwd:
            return own
        other = repositories.tree_of(ask.subject.folder)
    except (OSError, ValueError):
        return None
    return other if other and other.repository == own.repository else None
