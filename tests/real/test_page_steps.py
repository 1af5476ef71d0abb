from playwright.sync_api import expect

from tests.real.browser import open_pane
from tests.support.teller import Teller

pytest_plugins = ["tests.real.browser"]


def test_the_pane_follows_a_turn_with_runs_of_calls_folded(cooee, web):
    cooee.configure("stall_after_secs = 1")
    agent, page = Teller(cooee), web.open()
    row = page.get_by_role("link", name="work").first
    agent.read("<b>0.py")
    expect(row).to_contain_text("Read <b>0.py")
    expect(row).to_contain_text("stalled")
    steps = open_pane(page, "work").get_by_role("group", name="Steps")
    expect(steps.locator("[data-state=running]")).to_contain_text("Read <b>0.py")
    for number in (1, 2, 3):
        agent.read(f"<b>{number}.py")
    expect(steps.locator("[data-state=running]")).to_contain_text("Read <b>3.py")
    first = steps.locator("summary", has_text="Read <b>0.py")
    expect(first).to_be_hidden()
    steps.get_by_text("3 calls").click()
    agent.answer("All read.")
    expect(steps.get_by_text("4 calls")).to_be_visible()
    expect(first).to_be_visible()  # what was unfolded stays so
