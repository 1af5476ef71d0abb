"""What follows a failed turn, on a ledger alone."""

import pytest

from cooee import CooeeError
from cooee.agents import provider_errors
from cooee.core.asks import answers
from cooee.core.asks.ledger import AskLedger
from cooee.core.model import Process, Prompt, RetryRules
from cooee.core.session import endings, failures, lifecycle
from cooee.core.session.endings import CONTINUE
from cooee.core.session.ledger import Ledger
from tests.support.records import session

BACK_OFF = RetryRules().back_off


class Failing:
    def __init__(self, **rules):
        self.ledger = Ledger(session(resumable=True, conversation="c"), AskLedger("s"))
        lifecycle.connect(self.ledger.session, Process(1, 0), None)
        self.rules, self.ledger.asks.now = RetryRules(**rules), 1000

    def settle(self):
        failures.settle(self.ledger, lambda: self.rules)
        self.ledger.refresh()
        return self.ledger.session.failure

    def take(self):
        """The agent takes the next prompt that is due, or else one from its terminal."""
        sent = next(iter(self.ledger.due_prompts), None)
        self.ledger.start_turn(sent.text if sent else "Go", sent=sent)
        assert self.settle() is None

    def fail(self, kind, resets_at=None, after=1):
        self.take()
        self.ledger.asks.now += after
        self.ledger.end_turn("failed", "No")
        failures.explain(self.ledger, kind, resets_at)
        self.ledger.report("failed")
        return self.settle()

    def send(self, text, origin="person"):
        failures.on_prompt(self.ledger, prompt := Prompt(id=text, text=text, origin=origin))
        self.ledger.enqueue(prompt)
        return self.settle()

    def choose(self, text):
        self.ledger.asks.accept(ask := self.ask, answer := answers.read(ask, text))
        assert failures.choose(self.ledger, ask, answer)
        return self.settle()

    @property
    def ask(self):
        return next(iter(self.ledger.asks.live.values()), None)

    @property
    def due(self):
        return [each.text for each in self.ledger.due_prompts]


@pytest.mark.parametrize("kind", ["outage", "rate_limit", "usage_limit"])
def test_the_person_is_called_only_after_the_last_retry(kind):
    it = Failing()
    for wait in BACK_OFF:
        assert (it.fail(kind).retry_at, it.ask) == (it.ledger.now + wait, None)
        failures.retry(it.ledger)
    assert it.fail(kind).retry_at is None
    assert (it.ask.kind, it.ask.detail) == ("failure", "No\nIt was tried 6 times.")
    assert it.ledger.session.state == "failed"


def test_a_continuation_that_did_work_starts_the_back_off_afresh():
    it = Failing()
    for _ in range(2 * len(BACK_OFF)):
        assert it.fail("outage", after=3600).retry_at == it.ledger.now + BACK_OFF[0]
        failures.retry(it.ledger)


def test_a_limit_goes_on_at_its_reset_and_backs_off_if_that_was_wrong():
    it = Failing()
    assert it.fail("usage_limit", 1010).retry_at == 1012
    failures.retry(it.ledger)
    assert it.fail("usage_limit", 1010).retry_at == 1002 + BACK_OFF[1]


def test_a_limit_of_days_is_waited_out_and_told_of():
    it = Failing()
    assert it.fail("usage_limit", 300_000).retry_at == 300_002
    assert it.ask.questions[0].hints == ["", "at the reset"]


@pytest.mark.parametrize(
    ("kind", "rules"),
    [
        ("login", {}),
        ("context", {}),
        ("other", {}),
        ("usage_limit", {"usage_limit": False}),
        ("outage", {"outage": False}),
        ("rate_limit", {"outage": False}),
    ],
)
def test_these_are_never_retried_unasked(kind, rules):
    it = Failing(**rules)
    assert (it.fail(kind, 2000).retry_at, it.due) == (None, [])
    assert (failures.LATER in it.ask.questions[0].options) == (kind not in ("login", "context"))


def test_continue_is_not_sent_after_an_irreversible_question():
    it = Failing()
    it.take()
    it.ledger.session.awaits_person = True
    it.ledger.end_turn("failed")
    failures.explain(it.ledger, "outage")
    assert it.settle().retry_at is None


def test_retry_now_is_answered_once_the_turn_begins_and_goes_before_the_queue():
    it = Failing()
    it.take()
    it.send("Next")
    it.ledger.end_turn("failed")
    it.settle()
    ask = it.ask
    assert it.due == []
    it.choose("retry NOW")
    failures.retry(it.ledger)
    assert (ask.state, it.due) == ("delivering", [CONTINUE])
    it.take()
    assert (ask.state, it.due) == ("answered", ["Next"])


@pytest.mark.parametrize(("resets_at", "expected"), [(5000, 5002), (None, 1901), (10, 1901)])
def test_retry_later(resets_at, expected):
    it = Failing(usage_limit=False)
    it.fail("usage_limit", resets_at)
    assert (it.choose(failures.LATER).retry_at, it.ask) == (expected, None)


def test_only_the_persons_prompt_ends_a_wait_and_it_takes_the_continuations_place():
    it = Failing()
    it.fail("outage")
    assert it.send("From an agent", "agent") and it.send("A notice", "job") and not it.due
    failures.retry(it.ledger)
    assert it.send("Mine") is None
    assert it.due == ["From an agent", "A notice", "Mine"]


def test_a_turn_that_begins_by_itself_is_not_continued_again():
    it = Failing()
    it.fail("usage_limit", 1010)
    failures.retry(it.ledger)
    it.ledger.start_turn("The limit has reset", "agent")
    assert (it.settle(), it.due) == (None, [])


def test_a_continuation_that_cannot_be_sent_calls_the_person():
    it = Failing()
    it.fail("outage")
    failures.retry(it.ledger)
    it.ledger.mark(it.ledger.prompts[0], "queued", "a draft is in the way")
    it.settle()
    [it.ledger.fired_timer] = it.ledger.session.timers
    assert not it.settle().goes_on
    assert it.ask.detail.endswith("It could not be continued: a draft is in the way.")


@pytest.mark.parametrize(
    "end",
    [
        endings.stop,
        failures.give_up,
        lambda ledger: endings.exited(ledger, 0),
        lambda ledger: ledger.open_conversation("another"),
    ],
)
def test_a_failure_goes_with_what_it_was_about(end):
    it = Failing()
    it.fail("login")
    ask = it.ask
    end(it.ledger)
    assert (it.settle(), ask.state) == (None, "withdrawn")
    with pytest.raises(CooeeError, match="no failed turn"):
        failures.retry(it.ledger)


def test_only_the_last_of_repeated_crashes_calls_the_person():
    it = Failing()
    for _ in range(len(lifecycle.BACK_OFF) + 1):
        assert it.ask is None
        lifecycle.launch(it.ledger.session)
        it.take()
        endings.exited(it.ledger, 1)
        it.settle()
    assert "crashed again" in it.ask.detail
    assert it.choose(failures.NOW).prompt and it.ledger.session.wake_at


ANTHROPIC = {"anthropic-ratelimit-unified-status": "rejected"}
CHATGPT = {"x-codex-primary-reset-at": "70", "x-codex-secondary-reset-at": "90"}


@pytest.mark.parametrize(
    ("told", "expected"),
    [
        (("", 429, ANTHROPIC | {"anthropic-ratelimit-unified-reset": "50"}), ("usage_limit", 50)),
        (("", 429, ANTHROPIC | {"anthropic-ratelimit-unified-reset": "nan"}), ("rate_limit", None)),
        (("", 429, CHATGPT | {"x-codex-secondary-used-percent": "100"}), ("usage_limit", 90)),
        (("You have hit your ChatGPT usage limit.", 429, CHATGPT), ("rate_limit", None)),
        (("usage limit. Try again in ~2 min.", None, {}), ("usage_limit", 160)),
        (("insufficient_quota", 429, {}), ("other", None)),
        (("529 overloaded", None, {}), ("outage", None)),
        (("Connection error.", None, {}), ("outage", None)),
        (("terminated", 200, {}), ("outage", None)),
        (("stream must be true", 400, {}), ("other", None)),
        (("No API key for anthropic", None, {}), ("login", None)),
        (("prompt is too long", 400, {}), ("context", None)),
    ],
)
def test_a_providers_error_is_read(told, expected):
    assert provider_errors.read(*told, now=10) == expected
