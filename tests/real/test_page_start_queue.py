"""Starts that wait, on a phone."""

from playwright.sync_api import expect

from tests.real.browser import button, open_pane
from tests.support import queued
from tests.support.waiting import WAIT

pytest_plugins = ["tests.real.browser"]


def test_a_queued_start_is_chained_moved_edited_and_started(cooee, web):
    queued.start(cooee)
    page = web.open(viewport={"width": 360, "height": 700})
    sheet = page.get_by_role("dialog")
    button(page, "New session").click()
    sheet.get_by_text("command", exact=True).click()
    sheet.locator("textarea").fill("true")
    sheet.get_by_text("More options").click()
    sheet.get_by_label("Start after").fill("busy")
    button(sheet, "Start").click()
    expect(page.locator(".pane")).to_contain_text("waits for 'busy'")
    page.get_by_label("Back to the inbox").click()
    expect(page.locator("section.queued .row")).to_have_count(4)

    pane = open_pane(page, "two")
    button(pane, "Earlier").click()
    expect(pane).to_contain_text("Number 1 of 4")
    assert queued.names(cooee)[:3] == ["two", "one", "three"]
    pane.locator(".waits").click()
    sheet.get_by_role("textbox").fill("Edited")
    button(sheet, "Save").click()
    button(pane, "Start now").click()
    expect(button(pane, "Start now")).to_be_hidden()
    assert cooee.client.first_answer("two", timeout=WAIT)["answer"] == "Edited"
