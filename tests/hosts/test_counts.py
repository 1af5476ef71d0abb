"""Every front end counts the same rows in the same way."""

import re

from playwright.sync_api import expect

from tests.real.browser import DESKTOP, ask, story
from tests.support import failing
from tests.support.phone import Phone

pytest_plugins = ["tests.real.browser"]

KEEP_BADGE = "navigator.setAppBadge = async (number) => { window.badge = number; }"


def reports(state):
    return rf"printf '\033]7501;state={state}\033\\'; cat"


def test_status_ls_the_view_the_page_and_a_push_agree(cooee, web, joined, inbox):
    for home in (cooee, joined):
        home.configure("retry.usage_limit = false\nnotify.desk_secs = 0")
        for name in ("calls", "retries"):
            failing.start(home, name, "usage_limit")
        home.open_asks(2)
        home.client.answer(home.client.asks(session="retries")[0]["id"], choices=[2])
        ask(home, "A script?", "Go")
        home.sh("cat", name="says nothing")
    story(cooee, "rate limits")  # a question
    story(joined, "release notes")  # a next step
    joined.sh(reports("working"), name="works")
    cooee.sh(reports("done"), name="done")
    cooee.sh(reports("idle"), name="idle")
    joined.sh("exit 3", name="broke")
    cooee.client.stop(cooee.sh("cat", name="stopped"))
    line = "6 waiting · 5 working · 1 done · 1 failed"
    counts = {
        "waiting": 6,
        "working": 3,
        "unknown": 2,
        "done": 1,
        "failed": 1,
        "idle": 1,
        "stopped": 1,
        **dict.fromkeys(("review", "review_done", "queued"), 0),
    }
    cooee.until(lambda: cooee.client.call("session/counts") == counts)
    assert cooee("status").strip() == line
    cooee.terminal("ls", size=(120, 30)).shows(line)

    # One limit is one card on all machines, and each is still counted.
    here, there = sorted(
        (it for it in cooee.client.asks() if it["cause"]), key=lambda it: "/" in it["id"]
    )
    assert (here["same"], there["same"]) == ([there["id"]], [here["id"]])
    assert cooee.json("asks", there["id"])["same"] == [here["id"]]

    view = cooee.terminal(size=(80, 40))
    view.shows("6 waiting   5 working")
    view.until(
        lambda: (
            re.findall(r"(?m)^ (?:Needs input|Working|Done)  (\d+)", view.text()) == ["6", "5", "4"]
        )
    )
    assert b"\x1b]2;(6) cooee" in view.received
    view.type("q")
    assert view.exit_status() == 0

    page = web.blank(DESKTOP)
    page.add_init_script(KEEP_BADGE)
    page.goto(cooee.client.call("web/pair")["url"])
    expect(page).to_have_title("(6) cooee")
    expect(page.locator("#to-inbox .count")).to_have_text("6")
    expect(page.locator("#inbox .heading")).to_have_text("Needs input 6")
    for group, rows in (("needs_input", 6 - 2), ("working", 5), ("done", 4)):  # scripts have no row
        expect(page.locator(f"#sessions .{group} .row")).to_have_count(rows)
    expect(page.locator("#inbox .card")).to_have_count(5)
    assert page.evaluate("window.badge") == 6

    cooee.page = web.address
    Phone(cooee).call("device/subscribe", subscription=inbox.subscription)
    cooee.sh("exit 1", name="last")
    assert next(it for it in iter(inbox.take, None) if "last" in it["title"])["waiting"] == 6
