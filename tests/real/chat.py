"""A session of a real agent. Its start is most of a test's cost, so a test takes it through
several turns, each in a function that is named for what it shows."""

from operator import itemgetter

from cooee.core.session.endings import CONTINUE
from tests.support import refusals


class Chat:
    def __init__(self, cooee, model, session):
        self._cooee, self._model, self.id = cooee, model, session

    def send(self, prompt, *replies):
        """The model gives these replies to it."""
        self._model.on(prompt, *replies)
        sent = self._cooee.client.send(self.id, prompt)
        if sent["note"] == "the agent has not confirmed it yet":  # nothing holds it up but the CPU
            self._cooee.until(lambda: prompt in self.turns("prompt"))
        else:
            assert sent["status"] == "submitted", sent

    def done(self):
        return self._cooee.wait(self.id, "done")

    def turn(self, prompt, *replies):
        self.send(prompt, *replies)
        return self.done()

    def ask(self, prompt, *replies):
        self.send(prompt, *replies)
        return self._cooee.open_asks()[0]

    def meets(self, kind, tries):
        """The provider refuses so. After so many turns the person is called, and retries."""
        client, before = self._cooee.client, len(self.turns("prompt"))
        self._model.refusal = getattr(refusals, kind)
        self.send(f"Meet the {kind}")
        [ask] = self._cooee.until(lambda: [it for it in client.asks() if it["kind"] == "failure"])
        assert self.record()["failure"]["kind"] == kind
        assert self.turns("outcome")[before:] == ["failed"] * tries
        self._model.refusal = None
        assert client.answer(ask["id"], choices=[1])["state"] == "answered"
        self.done()
        assert self.turns("prompt", "outcome")[-1] == (CONTINUE, "completed")
        assert client.asks() == []

    def reached_model(self, prompt):
        self._model.wait(lambda: any(prompt in text for text in self._model.texts()))

    def record(self):
        return self._cooee.client.session(self.id)

    def turns(self, *fields):
        """One field of each turn, or a tuple of several."""
        return list(map(itemgetter(*fields), self._cooee.client.turns(self.id)))
