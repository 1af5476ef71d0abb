"""What the web page costs a phone, in bytes as Chromium counts them."""

import contextlib

from playwright.sync_api import expect

from bench.report import Row
from bench.rig import rig
from tests.real import browser

CHANGES = 5
MARKER = r"printf '\033]2;phux-ask:Ship it??s=Ship|Wait\007'; exec cat"


def _bytes(home, chromium, sessions):
    """For one change, both ways and with headers. A fifth of the sessions have an ask."""
    for number in range(sessions - 1):
        home.start("echo ready; exec cat" if number % 5 else MARKER)
    changing = home.start("echo ready; exec cat")["id"]
    with contextlib.closing(browser.Web(chromium, home.client)) as web:
        page = web.open()
        expect(page.get_by_role("article")).to_have_count(sessions // 5)
        page.wait_for_timeout(2000)  # for the sessions to fall quiet
        requests, pushed = [], []
        page.on("request", lambda request: requests.append(request))
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.on(
            "Network.webSocketFrameReceived",
            lambda frame: pushed.append(len(frame["response"]["payloadData"]) * 3 / 4),  # base64
        )
        for number in range(CHANGES):
            home.client.call("session/rename", session=changing, name=f"change {number}")
            expect(page.get_by_role("link", name=f"change {number}")).to_be_visible()
        page.wait_for_timeout(500)
        fetched = sum(sum(request.sizes().values()) for request in requests)
        return (fetched + sum(pushed)) / CHANGES / 1000


def page(many):
    with rig() as few, browser.launch() as chromium:
        ours, theirs = _bytes(many, chromium, 200), _bytes(few, chromium, 5)
    yield Row(
        "The page's traffic for one change, 200 sessions", ours, "5 sessions", theirs, "kB", 1.5
    )
