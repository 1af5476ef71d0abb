from playwright.sync_api import expect

from tests.real.browser import button, card, open_pane, story

pytest_plugins = ["tests.real.browser"]


def test_the_page_answers_a_remote_ask_and_follows_its_session(web, joined):
    page = web.open()
    story(joined, "rate limits")
    expect(card(page, "Where should the counters live?")).to_contain_text("box/rate limits")
    pane = open_pane(page, "box/rate limits")
    button(pane, "Postgres").click(delay=800)
    expect(pane).to_contain_text("The counters: Postgres.")
    joined.cable.cut()
    expect(pane).to_contain_text("unreachable")
