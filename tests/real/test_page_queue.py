"""The prompts that wait, on a phone."""

from playwright.sync_api import expect

from tests.real.browser import button, open_pane
from tests.real.test_page_actions import choose
from tests.support import busy

pytest_plugins = ["tests.real.browser"]


def test_an_interrupt_holds_the_queue_which_is_then_edited_dropped_and_sent(cooee, web):
    session = busy.start(cooee, "<b>one</b> " + "and so on " * 200, "two", "slow three", "four")
    page = web.open(viewport={"width": 360, "height": 700})
    queue, sheet = open_pane(page, "busy").locator(".queue"), page.get_by_role("dialog")
    waits = queue.locator(".waits")
    expect(waits.first).to_contain_text("Queued<b>one</b> and so on")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    choose(page, "Interrupt")
    expect(button(queue, "Send all")).to_be_visible()
    waits.first.click()
    expect(sheet.get_by_role("textbox")).to_have_value("<b>one</b> " + "and so on " * 200)
    button(sheet, "Drop").click()
    expect(waits).to_have_text(["Heldtwo", "Heldslow three", "Heldfour"])

    waits.first.click()
    sheet.get_by_role("textbox").fill("")
    button(sheet, "Save").click()
    expect(sheet.get_by_role("alert")).to_contain_text("empty")
    sheet.get_by_role("textbox").fill("two more")
    button(sheet, "Save").click()
    expect(waits.first).to_have_text("Heldtwo more")
    waits.nth(1).click()
    button(sheet, "Send now").click()
    button(queue, "Interrupt and send all").click()
    expect(waits).to_have_count(0)
    cooee.client.wait(session)
    assert busy.turns(cooee, session)[1:] == [
        ("slow three", "interrupted"),
        ("two more", "completed"),
        ("four", "completed"),
    ]
