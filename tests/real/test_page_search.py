"""The page's filter as a search, and its nested rows."""

from playwright.sync_api import expect

from tests.real.browser import button
from tests.support import echoing

pytest_plugins = ["tests.real.browser"]


def test_an_old_conversation_is_found_opened_and_resumed(cooee, web):
    echoing.long_ago(cooee, "old", "Why is <b>refreshToken</b> stale?", "Thanks")
    page = web.open()
    page.get_by_role("searchbox").fill("token stale")
    expect(page.locator(".row .said")).to_have_text(["…<b>refreshToken</b> stale?"])
    page.locator(".row").click()
    pane = page.get_by_role("region", name="Session", exact=True)
    expect(pane).to_contain_text("Thanks")
    button(pane, "Resume").click()
    expect(button(pane, "Resume")).to_be_hidden()
    assert cooee.client.session("old")["state"] != "stopped"
    cooee.client.remove("old")
    expect(pane).to_have_count(0)
    expect(page.get_by_text("No session matches.")).to_be_visible()

    page.get_by_role("searchbox").fill("")
    echoing.family(cooee)
    expect(page.locator(".working .row b")).to_have_text(["lead", "worker"])
    expect(page.locator(".row.child b")).to_have_text(["worker"])
    expect(page.locator(".needs_input .row")).to_contain_text("from lead")
