"""Draws the web page's picture from the running demo. `make picture` runs it."""

import base64
import contextlib
import os
import sys
import tempfile
import zlib
from pathlib import Path

from playwright.sync_api import expect

from cooee import Client
from cooee.agents.demo.stories import STORIES
from cooee.cli.demo import cast
from tests.real.browser import CHROMIUM, Web, button, launch, open_pane

PICTURE = Path(__file__).parents[1] / "docs/phone.png"
LIMIT = 200_000  # bytes
FRAMES = """<body style="margin: 0"><div style="display: inline-flex; gap: 28px">{}</div>"""
FRAME = """<img style="width: 392px; border: 8px solid #3a3944; border-radius: 36px"
    src="data:image/png;base64,{}">"""


def _shot(page):
    expect(page.locator("[aria-disabled]")).to_have_count(0)
    return base64.b64encode(page.screenshot(animations="disabled")).decode()


def _shots(web):
    phone = {"viewport": {"width": 392, "height": 780}}
    yield _shot(web.open(**phone))

    page = web.open(color_scheme="dark", **phone)
    expect(open_pane(page, "release notes").locator(".prose")).to_be_visible()
    yield _shot(page)

    page = web.open(**phone)
    button(open_pane(page, "flaky login test"), "Screen").click()
    expect(page.get_by_role("region", name="Screen")).to_contain_text("2. Deny")
    yield _shot(page)


def _chunk(kind, data):
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def _packed(png):
    """The same pixels in fewer bytes: Chromium compresses for speed."""
    chunks, at = {}, 8
    while at < len(png):
        size, kind = int.from_bytes(png[at : at + 4]), png[at + 4 : at + 8]
        chunks[kind] = chunks.get(kind, b"") + png[at + 8 : at + 8 + size]
        at += 12 + size
    chunks[b"IDAT"] = zlib.compress(zlib.decompress(chunks[b"IDAT"]), 9)
    return png[:8] + b"".join(_chunk(kind, data) for kind, data in chunks.items())


def main():
    if not CHROMIUM:
        sys.exit("the picture needs chromium on PATH")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder
        with cast(pace=0) as home, launch() as browser:
            client = Client(home)
            for name in STORIES:
                client.wait(name, "waiting", "done", timeout=60)
            with contextlib.closing(Web(browser, client)) as web:
                frames = "".join(FRAME.format(shot) for shot in _shots(web))
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.set_content(FRAMES.format(frames))
            picture = _packed(page.locator("div").screenshot(omit_background=True))
    if len(picture) > LIMIT:
        sys.exit(f"the picture has {len(picture)} bytes, over the limit of {LIMIT}")
    PICTURE.write_bytes(picture)


if __name__ == "__main__":
    main()
