from playwright.sync_api import expect

from tests.real.browser import button, open_pane
from tests.support.model import say
from tests.support.repositories import Git
from tests.support.reviewing import AFTER, BEFORE

pytest_plugins = ["tests.real.browser"]


def test_a_line_comment_from_the_phone_reaches_the_model(cooee, web, pi, model):
    git = Git(cooee.project, cooee.env).init({"app.py": BEFORE})
    model.on("begin", say("Begun."))
    model.on("Use a number", say("Mended."))
    chat = pi.chat("begin")
    cooee.wait(chat.id, "done")
    git.write({"app.py": AFTER, "uv.lock": "locked\n", "x" * 200: "y" * 500})
    page = web.open()
    pane = open_pane(page, chat.record()["name"])
    button(pane, "Changes").click()
    changes = pane.get_by_role("region", name="Changes")
    expect(changes).to_contain_text("Others may share")
    expect(changes.locator("mark[data-token=string]")).to_have_text('"<b>[five]"')
    expect(changes.get_by_text("locked")).to_have_count(0)
    changes.get_by_text("uv.lock").click()
    expect(changes.get_by_text("locked")).to_be_visible()
    assert changes.evaluate("it => [...it.children].every(c => c.scrollWidth <= innerWidth)")

    changes.get_by_text("<b>[five]").click()
    button(page, "Add line above").click()
    page.get_by_role("textbox", name="Note").fill("Use a number")
    button(page, "Keep note").click()
    changes.get_by_label("Seen: uv.lock").check()
    cooee.until(lambda: cooee.client.call("session/diff", session=chat.id)["files"][1]["seen"])
    page.reload()
    expect(changes.locator(".patch")).to_contain_text(["app.py:17-18Use a number"])
    expect(changes.get_by_label("Seen: uv.lock")).to_be_checked()

    git.write({"later": "new\n"})
    button(changes, "Send 1 note").click()
    chat.reached_model(
        'app.py:17-18\n```\ndef step_5():\n    return "<b>[five]"\n```\nUse a number'
    )
    button(changes, "It has changed. Reload").click()
    button(changes, "Since last review").click()
    expect(changes).to_contain_text("1 file since your last review")
