"""The page with a real Claude Code behind it."""

import json

from playwright.sync_api import expect

from tests.real.browser import SIZES, button, card, open_pane
from tests.support.model import bash, call, say

pytest_plugins = ["tests.real.browser"]


@SIZES
def test_a_permission_and_a_next_step_through_a_daemon_kill(cooee, claude, model, web, size):
    model.on(
        "Make the file", bash("touch made"), say("**Made.**\n\n[outward] Should I announce it?")
    )
    page = web.open(size)
    session = claude.start("Make the file")
    permission = card(page, "touch made")
    expect(button(permission, "Allow once")).to_be_enabled()

    web.requests_may_fail = True
    with page.expect_websocket():
        cooee.kill_daemon()
        cooee("ls")
    expect(page.locator("#offline")).to_be_empty()
    button(permission, "Allow once").click()
    expect(card(page, "Answered: Allow once")).to_be_visible()
    expect(card(page, "Should I announce it?")).to_be_visible()
    assert (cooee.project / "made").exists()

    pane = open_pane(page, cooee.client.session(session)["name"])
    expect(pane.locator("strong")).to_have_text("Made.")
    button(pane, "Yes").click()
    expect(pane.locator(".turn .fold")).to_have_text("Should I announce it?Answered: Yes")
    expect(pane.get_by_role("article")).to_have_count(0)
    model.wait(lambda: "Yes" in model.texts())
    assert {each["answered_by"] for each in cooee.client.asks(all=True)} == {"web"}


def test_a_form_of_several_questions(claude, model, web):
    def question(text, multiple, *labels):
        options = [{"label": label, "description": f"with {label}"} for label in labels]
        return {"question": text, "header": "Pick", "multiSelect": multiple, "options": options}

    questions = [
        question("Which bread?", False, "Rye", "White"),
        question("And on it?", True, "Ham", "Egg", "Jam"),
    ]
    model.on("lunch", call("AskUserQuestion", questions=questions), say("Coming up."))
    claude.start("lunch")
    form = (page := web.open()).get_by_role("article")
    form.get_by_role("button", name="White").click()
    expect(form).to_contain_text("2 of 2")
    for topping in ("Jam", "Egg", "Ham", "Egg"):
        form.get_by_role("checkbox", name=topping).click()
    button(form, "Answer in your own words…").click()
    form.get_by_role("textbox").fill("Cress")

    # Neither Back nor a reload loses a tick or a word, and words go with a single choice.
    button(form, "Back").click()
    expect(form.locator("[aria-current=true]")).to_contain_text("White")
    button(form, "Answer in your own words…").click()
    form.get_by_role("textbox").fill("toasted")
    page.reload()
    form.get_by_role("button", name="Rye with Rye").click()
    button(form, "Send").click()
    expect(form).to_contain_text("Answered: Rye: toasted; Ham, Jam, Cress")
    model.wait(lambda: "Ham, Jam, Cress" in json.dumps(model.results()))
    assert "Rye: toasted" in json.dumps(model.results())
    assert "Cress" not in page.evaluate("JSON.stringify(localStorage)")
