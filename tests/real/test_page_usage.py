from playwright.sync_api import expect

from tests.real.browser import open_pane
from tests.support.teller import Teller

pytest_plugins = ["tests.real.browser"]


def test_the_header_has_a_limit_until_its_reset_and_the_pane_the_figures(cooee, web):
    agent, page = Teller(cooee), web.open()
    agent.use(percent=92)
    expect(page.locator("#top")).to_contain_text("claude 5-hour limit 92%, resets")
    expect(page.locator("#sessions")).not_to_contain_text("opus")
    agent.use(percent=93, resets_in=1)
    expect(page.locator("#limit")).to_be_hidden()
    pane = open_pane(page, "work")
    expect(pane).to_contain_text("opus · context 42% · 2.4k in, 60 out · $0.50")
    agent.use(model="<b>haiku")
    expect(pane).to_contain_text("<b>haiku · context 42% · 3.6k in")
