"""Making, listing and revoking a rule on the page."""

from playwright.sync_api import expect

from tests.real.browser import PHONE, at_rest, button, card
from tests.support import asking

pytest_plugins = ["tests.real.browser"]
NARROW = PHONE | {"viewport": {"width": 360, "height": 740}}


def tap(control):
    at_rest(control)
    control.click()


def test_a_rule_is_made_from_a_card_and_revoked_from_the_list(cooee, web):
    asking.repository(cooee.project)
    asking.start(cooee, "a", "git log -3")
    cooee.open_asks(1)
    asking.start(cooee, "b", "git log -3 because It needs the network.")
    first, _ = cooee.open_asks(2)
    page, watcher = web.open(NARROW), web.open(view_only=True)
    expect(button(watcher, "Always allow…")).to_have_count(0)
    refusal = """(ask) => import("./net/api.js")
        .then(({ call }) => call("ask/always", { ask })).catch((error) => error.message)"""
    assert "view-only" in watcher.evaluate(refusal, first["id"])

    expect(card(page, "2 sessions")).to_contain_text("b: Run this command? It needs the network.")
    tap(button(card(page, "2 sessions"), "Always allow…"))
    sheet = page.get_by_role("dialog", name="Always allow in this repository")
    sheet.get_by_label("A prefix").check()
    expect(prefix := sheet.get_by_label("All that begins with")).to_have_value("git log")
    prefix.fill("git")
    tap(button(sheet, "Always allow"))
    expect(sheet.get_by_role("alert")).to_contain_text("would let an agent run anything")
    prefix.fill("git log")
    sheet.get_by_label("For good").check()
    tap(button(sheet, "Always allow"))
    expect(sheet).to_have_count(0)
    cooee.wait("a", "done"), cooee.wait("b", "done")

    for _ in range(2):
        cooee.client.send("a", "make")
        cooee.client.call("ask/answer", ask=cooee.open_asks()[0]["id"], text="yes")
    cooee.client.send("a", "make")
    expect(page.get_by_role("button", name="You have allowed this twice")).to_be_visible()

    for each in (watcher, page):
        button(each, "This device").click()
        tap(each.get_by_role("button", name="Rules"))
        listed = each.get_by_role("dialog", name="Rules").get_by_role("listitem")
        expect(listed).to_contain_text("git log …1 use · for good")
    expect(button(watcher, "Revoke")).to_have_count(0)
    tap(button(listed, "Revoke"))
    expect(button(listed, "Revoked")).to_be_disabled()
    assert cooee.client.call("rule/list") == []
