"""The page does to a session all that the view can."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests.real.browser import DEMO, DESKTOP, button, open_pane, story

pytest_plugins = ["tests.real.browser"]

INIT = "git init -q && git -c user.name=t -c user.email=t@example.com commit --allow-empty -qm x"


def choose(page, action):
    button(page, "Session actions").click()
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def test_rename_pin_and_filter_by_the_keyboard_alone(cooee, web):
    session = cooee.sh("cat", name="server")
    cooee.sh("cat", name="other")
    page = web.open(DESKTOP)
    names, keys = page.locator(".row b"), page.keyboard

    def tab_to(name):
        target = page.get_by_role("button", name=name)
        expect(target).to_be_visible()
        for _ in range(20):
            keys.press("Tab")
            if target.evaluate("(it) => it === document.activeElement"):
                return keys.press("Enter")
        raise AssertionError(f"Tab does not lead to {name}")

    keys.type("/nothing")
    expect(page.get_by_text("No session matches.")).to_be_visible()
    keys.press("Escape")
    expect(names).to_have_count(2)
    keys.type("SERV project")
    expect(names).to_have_text(["server"])
    keys.press("Enter")
    expect(page.get_by_role("heading", name="server")).to_be_visible()

    tab_to("Session actions")
    tab_to("Rename…")
    keys.type("api server\n")
    expect(page.get_by_role("heading", name="api server")).to_be_visible()
    expect(button(page, "Session actions")).to_be_focused()
    keys.press("Enter")
    tab_to("Pin")
    expect(page.locator(".pinned .row b")).to_have_text(["api server"])
    assert cooee.client.session(session)["pinned"]
    choose(page, "Unpin")
    expect(page.locator(".pinned")).to_be_hidden()


def test_back_closes_a_sheet_and_the_filter_finds_a_session_that_waits(cooee, web):
    cooee.sh("cat", name="server")
    story(cooee, "release notes")
    cooee.open_asks()
    page = web.open()
    sheet, pane = page.get_by_role("dialog"), page.get_by_role("region", name="Session", exact=True)
    page.get_by_role("searchbox").fill("notes")
    expect(page.locator(".row:visible b")).to_have_text(["release notes"])
    page.locator(".row").click()

    choose(page, "Rename…")  # one sheet leads to another
    expect(sheet.get_by_label("Name")).to_have_value("release notes")
    page.go_back()
    expect(sheet).to_have_count(0)
    expect(pane).to_be_visible()
    # One that is closed in another way leaves no step behind.
    for close in (lambda: button(sheet, "Close").click(), page.reload):
        button(page, "Session actions").click()
        close()
        page.wait_for_function("() => !history.state?.sheet")
        expect(pane).to_be_visible()
    page.go_back()
    expect(pane).to_have_count(0)
    button(page, "New session").click()
    page.go_back()
    expect(sheet).to_have_count(0)
    expect(button(page, "New session")).to_be_visible()


def test_a_prompt_offers_to_resume_and_removing_tells_of_the_worktree(cooee, web):
    cooee.wait(cooee.sh(INIT), "done")
    clean, changed = (
        cooee.client.call(
            "session/start",
            command=[*DEMO, "", "0"],
            agent="demo",
            name=name,
            cwd=str(cooee.project),
            worktree=True,
        )
        for name in ("clean", "changed")
    )
    (work := Path(changed["worktree"]["path"], "work.txt")).write_text("only here")
    cooee.client.stop(clean["id"])
    pane = open_pane(page := web.open(), "clean")
    sheet = page.get_by_role("dialog")
    pane.get_by_role("textbox").fill("!ls")
    expect(pane).to_contain_text("Sent as a shell command")
    pane.get_by_role("textbox").fill("Go on")
    button(pane, "Send").click()
    button(sheet, "Cancel").click()
    expect(pane.get_by_role("textbox")).to_have_value("Go on")
    assert cooee.client.session(clean["id"])["state"] == "stopped"
    button(pane, "Send").click()
    button(sheet, "Resume and send").click()
    expect(pane.locator(".prose")).to_contain_text("act on: Go on")

    choose(page, "Remove…")
    expect(sheet).to_contain_text(f"the branch {clean['worktree']['branch']} are deleted, unless")
    button(sheet, "Remove").click()
    expect(page.locator("#toast")).to_have_text("Removed clean, with its worktree and branch.")
    assert not Path(clean["worktree"]["path"]).exists()
    open_pane(page, "changed")
    choose(page, "Remove…")
    button(sheet, "Remove").click()
    expect(sheet).to_contain_text(re.compile(f"Kept {work.parent}.* not committed"))
    assert work.exists() and len(cooee.client.sessions()) == 1
