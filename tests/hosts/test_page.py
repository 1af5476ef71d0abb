from playwright.sync_api import expect

from tests.real.browser import ask, button, card, open_pane, story

pytest_plugins = ["tests.real.browser"]


def test_the_page_answers_a_remote_ask_and_follows_its_session(web, joined):
    page = web.open()
    story(joined, "rate limits")
    expect(card(page, "Where should the counters live?")).to_contain_text("box/rate limits")
    pane = open_pane(page, "box/rate limits")
    button(pane, "Postgres").click(delay=800)
    expect(pane).to_contain_text("The counters: Postgres.")

    # A change there brings only its own row, and takes no other away.
    page.go_back()
    other = joined.sh("cat", name="other")
    ask(joined, "A script there?", "Go")
    expect(page.get_by_role("link", name="box/other")).to_be_visible()
    expect(button(page, "Go")).to_be_visible()
    with page.expect_response(lambda it: "box/renamed" in it.text()) as renamed:
        joined("rename", other, "renamed")
    assert "box/renamed" in [row["name"] for row in renamed.value.json()["result"]["rows"]]
    assert "A script there?" not in renamed.value.text()
    joined("rm", other)
    expect(page.locator(".row > b")).to_have_text(["box/rate limits"])
    expect(button(page, "Go")).to_be_visible()

    pane = open_pane(page, "box/rate limits")
    joined.cable.cut()
    expect(pane).to_contain_text("unreachable")
