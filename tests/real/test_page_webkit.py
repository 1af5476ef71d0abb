"""The page's main flows in a second engine. The other page tests go into detail, in Chromium."""

import os
import shutil

import pytest

from cooee.client import connection
from tests.real import webkit
from tests.real.browser import story
from tests.real.webkit import ENTER
from tests.support import pictures


@pytest.fixture
def page(cooee):
    if not (os.environ.get("COOEE_TEST_ISOLATED") and all(map(shutil.which, webkit.PROGRAMS))):
        pytest.skip("it needs scripts/isolate, and Debian's webkit2gtk-driver and xvfb")
    connection.stop_daemon(cooee.paths)  # the next has the throwaway home's environment
    cooee.start_daemon()
    (home := cooee.folder / "browser").mkdir(0o700)
    with webkit.launch(home, (390, 844)) as browser:
        yield browser
        browser.check_faults()


def test_the_main_flows(cooee, page):
    page.open(cooee.client.call("web/start", port=0)["page"])
    page.type(page.find("textbox", "Pairing code"), cooee.client.call("web/pair")["code"])
    page.click("button", "Pair")
    page.find("button", "New session")
    assert len(cooee.client.call("web/devices")) == 1
    answering(cooee, page)
    reading_and_sending(cooee, page)
    starting(cooee, page)


def answering(cooee, page):
    def answer(words, option):
        page.click("button", option, within=page.find("article", text=words))
        cooee.until(lambda: option in [it["answer"] for it in cooee.client.asks(all=True)])

    story(cooee, "flaky login test")
    story(cooee, "rate limits")
    cooee.open_asks(2)
    page.find("article", text="counters")
    answer("Where should the counters live?", "Postgres")
    answer('browser.wait_for_path("/account")', "Allow once")
    answer("pytest tests/test_login.py --count 50", "Deny")


def reading_and_sending(cooee, page):
    page.click("link", "flaky login test")
    page.find("region", "Conversation", text="I have not run it.")
    page.type(page.find("textbox", "Send a prompt"), "Half a")
    (photo := cooee.project / "photo.jpg").write_bytes(
        pictures.photo("red", (900, 1200), noisy=True)
    )
    page.type(page.find("file"), str(photo))
    page.find("img", "photo.jpg")
    page.find("button", "Send", must_rest=True)
    page.reload()
    page.type(page.find("textbox", "Send a prompt", text="Half a"), " **thought**" + ENTER)
    page.find("region", "Conversation", text="Half a thought")  # in the answer, as Markdown
    [_, turn] = cooee.client.turns("flaky login test")
    assert (turn["prompt"], turn["images"]) == ("Half a **thought**", 1)


def starting(cooee, page):
    page.click("button", "Back")
    page.click("button", "New session")
    page.click("radio", "command")
    page.type(page.find("textbox", "Task"), "expr 4000 + 321; cat")
    page.click("button", "Start", within=page.find("dialog", "New session"))
    page.find("region", "Session", text="4321")
    assert len(cooee.client.sessions()) == 3
    page.click("button", "Session actions")
    page.find("dialog")
    page.run("history.back()")  # which closes the sheet, and nothing else
    page.click("button", "Back to the inbox")
    page.find("region", "Inbox")
