"""Failures on the page: one card for a cause, and a session that waits to go on."""

import time

from playwright.sync_api import expect

from tests.real.browser import button, card, open_pane
from tests.support import cases, failing

pytest_plugins = ["tests.real.browser"]

DOWN = "The model cannot be reached"
CHOICES = """async (members) => {
  const { choices } = await import("./inbox/groups.js");
  const offered = choices(members.map((each) => ({ ...each, questions: [] })));
  return Object.fromEntries(offered.map(({ label, labels }) => [label, labels]));
}"""
# Within a frame of the card's gaining this member, on a screen so wide that no button moves.
TAP_ON_SIGHT = """(name) => { (async () => {
  const find = (kind, text) =>
    [...document.querySelectorAll(kind)].find((each) => each.textContent.startsWith(text));
  while (!find(".members a", name)) await new Promise(requestAnimationFrame);
  find("button", "Retry later").click();
})(); }"""


def test_one_card_answers_those_that_it_showed_and_says_whom_it_missed(cooee, web):
    cooee.configure("retry.outage = false")
    failing.start(cooee, "a")
    cooee.open_asks()
    page = web.open(timezone_id="Asia/Kathmandu", locale="en-GB")
    expect(button(down := card(page, DOWN), "Send a prompt…")).to_be_visible()
    failing.start(cooee, "b")
    expect(down.get_by_role("link")).to_have_text(["a", "b"])
    expect(later := down.get_by_role("button", name="Retry later")).to_be_enabled()
    page.evaluate(TAP_ON_SIGHT, "c")
    failing.start(cooee, "c")
    expect(page.get_by_text("only just come into place")).to_be_visible()
    asks = cooee.open_asks(3)
    assert {ask["state"] for ask in asks} == {"open"}

    def overtake(route):
        """While the answers are on their way, one ask is dismissed and another comes."""
        request = route.request.post_data_json
        if request["method"] == "ask/answer" and request["params"]["ask"] == asks[1]["id"]:
            cooee.client.dismiss(asks[1]["id"])
            failing.start(cooee, "late")
            cooee.until(lambda: cooee.client.asks(session="late"))
        route.continue_()

    page.route("**/api", overtake)
    later.click()
    expect(down.get_by_role("alert")).to_contain_text("That reached 2 of 3.\nb: ")
    page.unroute("**/api")
    expect(down.get_by_role("link")).to_have_text(["late"])
    expect(down.locator(".fold", has_text="a, c")).to_contain_text("Answered: Retry later")
    assert [ask["session_name"] for ask in cooee.client.asks()] == ["late"]
    button(down, "Dismiss").click()
    expect(down.locator(".fold", has_text="b, late")).to_contain_text("Dismissed")

    there = time.gmtime(cooee.client.session("a")["failure"]["retry_at"] + 5.75 * 3600)
    row = page.locator(".row", has=page.get_by_text("a", exact=True))
    expect(row).to_contain_text(f"goes on at {there.tm_hour}:{there.tm_min:02}")
    row.click()
    button(page, "Call off").click()
    expect(button(page, "Call off")).to_be_hidden()
    assert cooee.client.session("a")["failure"] is None
    page.go_back()
    failing.fail(cooee, None)
    page.locator(".row", has=page.get_by_text("c", exact=True)).click()
    button(page, "Retry now").click()
    cooee.wait("c", "done")

    for case in cases.load("ask_groups"):
        assert page.evaluate(CHOICES, case["members"]) == case["choices"], case["what"]


def test_a_login_leads_to_the_screen_and_one_member_is_answered_in_its_pane(cooee, web):
    for count, name in enumerate(("api", "docs"), 1):
        failing.start(cooee, name, "login")
        cooee.open_asks(count)
    page = web.open()
    page.get_by_role("link", name="Log in", exact=True).click()
    expect(button(page, "Screen")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    pane = open_pane(page, "docs")
    expect(pane.get_by_role("link", name="Log in", exact=True)).to_be_visible()
    button(pane, "Dismiss").click()
    assert [ask["session_name"] for ask in cooee.open_asks(1)] == ["api"]
