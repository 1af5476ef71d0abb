"""Failures in the view: one card for a cause, and a row that waits to go on."""

import time

from tests.support import failing


def prompts(cooee, session):
    return [turn["prompt"] for turn in cooee.client.turns(session)]


async def test_one_key_answers_those_that_were_shown_and_one_can_be_answered_alone(cooee, view):
    cooee.configure("retry.outage = false")
    for count, name in enumerate(("api", "docs"), 1):
        failing.start(cooee, name)
        cooee.open_asks(count)
    async with view() as it:
        await it.shows("The model cannot be reached", "2 sessions: api, docs", "Dismiss")
        assert "next waiting" not in it.text
        it.now += 10
        failing.start(cooee, "web")
        await it.shows("3 sessions: api, docs, web", "Send a prompt to api only…")
        await it.pilot.press("2")
        await it.shows("only just changed")
        assert [ask["state"] for ask in cooee.client.asks()] == ["open"] * 3

        await it.press("o")
        await it.hides("3 sessions")
        await it.press("2")
        await it.shows("Answered: Retry later", "It goes on at ", "Call off")
        assert len(cooee.client.asks()) == 2
        await it.press("d")
        await it.shows("Called off.")
        assert cooee.client.session("api")["failure"] is None

        await it.press("w")
        await it.shows("2 sessions: docs, web")
        await it.click("Retry later")
        await it.shows("Answered for all 2")
        retry_at = cooee.client.session("docs")["failure"]["retry_at"]
        await it.shows(f"It goes on at {time.strftime('%H:%M', time.localtime(retry_at))}")
        failing.fail(cooee, None)
        await it.click("Retry now")
        cooee.until(lambda: len(prompts(cooee, "docs")) == 2)
        assert prompts(cooee, "web") == ["Do the task"]


async def test_words_are_one_sessions_prompt_and_a_login_leads_to_the_terminal(cooee, view):
    for count, name in enumerate(("api", "docs"), 1):
        failing.start(cooee, name, "login")
        cooee.open_asks(count)
    async with view() as it:
        await it.shows("It is not logged in", "Attach to api, to log in", "2 sessions")
        await it.press("tab", *"Go", "enter", "escape")
        await it.until(lambda: len(cooee.client.asks(all=True)) == 3)
        assert (prompts(cooee, "api"), prompts(cooee, "docs")) == (
            ["Do the task", "Go"],
            ["Do the task"],
        )
        fresh = cooee.client.asks(session="api")[0]["id"]
        await it.until(
            lambda: it.app.home.peek.form.ask and it.app.home.peek.form.ask["id"] == fresh
        )
        await it.press("d")
        await it.shows("Dismissed for all 2")
    assert cooee.client.asks() == []
