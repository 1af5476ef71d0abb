"""The inbox's cards: what they say, and what a tap can land on."""

import signal

from playwright.sync_api import expect

from cooee.core import record_versions, records
from cooee.core.display.rows import describe
from tests.real.browser import DEMO, DESKTOP, answer_of, ask, button, card, open_pane, story

pytest_plugins = ["tests.real.browser"]

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script> \u202egnp.exe 界 " + "w" * 120
# It waits in the page for the card to be drawn, so the tap comes within a frame of that.
TAP_ON_SIGHT = """async ([sight, option]) => {
  while (!document.body.innerText.includes(sight)) await new Promise(requestAnimationFrame);
  [...document.querySelectorAll("button")].find((each) => each.textContent === option).click();
}"""


def test_answered_is_said_only_once_the_asker_has_the_answer(cooee, web):
    slow, doomed = ask(cooee, "Ship it?", "Ship"), ask(cooee, "Tag it?", "Tag")
    page = web.open()
    expect(page).to_have_title("(2) cooee")
    for script, option in ((slow, "Ship"), (doomed, "Tag")):
        script.send_signal(signal.SIGSTOP)
        button(page, option).click()
    cooee.until(lambda: {each["state"] for each in cooee.client.asks()} == {"delivering"})
    expect(card(page, "Ship it?")).to_contain_text("Sending Ship…")
    assert "Answered" not in page.inner_text("body")
    slow.send_signal(signal.SIGCONT)
    doomed.kill()
    expect(card(page, "Ship it?")).to_contain_text("Answered: Ship")
    expect(card(page, "Tag it?")).to_contain_text("has not confirmed it: Tag")
    expect(page).to_have_title("cooee")


def test_a_failed_send_keeps_the_buttons_and_its_retry_is_the_same_request(cooee, web):
    script, page, ids = ask(cooee, "Ship it?", "Ship", "Wait"), web.open(), []
    web.requests_may_fail = True

    def lose_the_first(route):
        if (request := route.request.post_data_json)["method"] == "ask/answer":
            ids.append(request["params"]["request_id"])
            if len(ids) == 1:
                return route.abort()
        return route.continue_()

    page.route("**/api", lose_the_first)
    button(page, "Ship").click()
    expect(card(page, "Ship it?").get_by_role("alert")).to_contain_text("did not get through")
    expect(read_out := page.locator("#inbox > .unseen")).to_have_text("A script: Ship it?")
    button(page, "Ship").click()
    expect(card(page, "Ship it?")).to_contain_text("Answered: Ship")
    assert (answer_of(script), ids[0]) == ("Ship", ids[1])
    expect(read_out).to_be_empty()


def test_no_card_slides_under_a_finger(cooee, web):
    story(cooee, "release notes")
    [step] = cooee.open_asks()
    page = web.open()
    expect(button(page, "Yes")).to_be_enabled()
    before = button(page, "Yes").bounding_box()

    # The daemon lists a blocking ask first, but the page adds it below; and it takes no tap yet.
    page.evaluate(f"args => void ({TAP_ON_SIGHT})(args)", ["Ship it?", "Ship"])
    script = ask(cooee, "Ship it?", "Ship", "Wait")
    expect(page.locator("#toast")).to_contain_text("only just come into place")
    expect(button(page, "Ship")).to_be_enabled()
    assert button(page, "Yes").bounding_box() == before

    # One that is settled elsewhere keeps its height, so the card below it stays in place.
    before = button(page, "Wait").bounding_box()
    cooee("answer", step["id"], "--choice", "2")
    expect(card(page, "pull request")).to_contain_text("Answered from the command line: Not now")
    expect(card(page, "pull request").get_by_role("button")).to_have_count(0)
    assert button(page, "Wait").bounding_box() == before
    button(page, "Wait").click()
    assert answer_of(script) == "Wait"


def test_a_diff_a_command_and_a_reason_that_reads_like_a_yes(cooee, web):
    story(cooee, "flaky login test")
    page = web.open()
    expect(page.locator(".added")).to_contain_text(["wait_for_path", "Your account"])
    button(page, "Allow once").click()
    command = card(page, "pytest tests/test_login.py --count 50")
    button(command, "Deny with a reason…").click()
    command.get_by_role("textbox").fill("yes")
    button(command, "Deny").first.click()
    expect(card(page, "Run this command?")).to_contain_text("Answered: Deny: yes")


def test_a_shortened_ask_is_shown_whole(cooee, web):
    command = "echo " + "long " * 20_000 + "; the-end"
    cooee.python(
        "from cooee.agents.demo.program import Stage\n"
        f"Stage(0).ask('permission', 'Run it?', ['Allow', 'Deny'], {command!r}, 'command')",
        agent="demo",
    )
    assert cooee.open_asks()[0]["shortened"]
    page = web.open()
    expect(button(page, "Allow")).to_be_visible()
    assert page.locator(".command").text_content() == command


def test_dismissing_a_next_step_sends_nothing(cooee, web):
    session, page = story(cooee, "release notes"), web.open()
    button(page, "Dismiss").click()
    expect(card(page, "pull request")).to_contain_text("Dismissed")
    assert (cooee.client.asks(), len(cooee.client.turns(session))) == ([], 1)


def test_a_view_only_device_sees_the_question_and_the_answer_and_no_buttons(cooee, web):
    session = story(cooee, "release notes")
    [step] = cooee.open_asks()
    page = web.open(DESKTOP, view_only=True)
    expect(card(page, "Should I open the pull request?")).to_be_visible()
    expect(page.locator("#app").get_by_role("button")).to_have_text(["Notify me", ""])
    pane = open_pane(page, "release notes")
    expect(pane.locator(".prose")).to_contain_text("Exports can be resumed")
    page.keyboard.press("Control+Enter")
    expect(pane.get_by_role("button")).to_have_text(["Changes", "Screen", "Jobs", "Wrap"])
    expect(pane.get_by_role("textbox")).to_have_count(0)
    assert cooee.client.session(session)["state"] == "done"  # not marked as seen
    cooee("answer", step["id"], "--choice", "2")
    expect(pane.locator(".fold")).to_contain_text("Not now")


def test_hostile_text_stays_text_and_fits_360_pixels(cooee, web):
    links = "[a](javascript:alert(1)) ![b](http://127.0.0.1:9/b.png) [c](https://example.com/)"
    name = "<b>" + "n" * 50
    session = cooee.start(*DEMO, "", 0, name=name, agent="demo", prompt=f"{HOSTILE} {links}")
    cooee.wait(session, "done")
    cooee("job", "start", "--session", session, "--", "echo", HOSTILE)
    ask(cooee, HOSTILE, HOSTILE, "<i>no</i>")
    page = web.open(viewport={"width": 360, "height": 640})

    def check(shown):
        expect(shown).to_contain_text("<script>alert(2)</script> \\u202egnp.exe 界")
        assert page.locator("#app script, #app i, img:not(#top h1 > img)").count() == 0
        assert "\u202e" not in page.content()
        too_wide = """() => [...document.querySelectorAll("#app *")].filter((each) =>
            each.checkVisibility() && each.getBoundingClientRect().right > 360.5
        ).map((each) => each.outerHTML.slice(0, 80))"""
        assert page.evaluate(too_wide) == []

    check(page.get_by_role("article"))
    pane = open_pane(page, name)
    check(prose := pane.locator(".prose").first)
    for link in prose.locator("a").all():
        assert link.get_attribute("href").startswith("http")
        assert link.get_attribute("rel") == "noopener noreferrer"
    expect(prose.get_by_role("link", name="c", exact=True)).to_be_visible()
    button(pane, "Jobs").click()
    check(pane.locator(".output"))


def test_a_row_shows_a_worktree_sleep_and_a_lost_host(cooee, web):
    for name in ("here", "there"):
        cooee.sh("cat", name=name)
    more = {
        "here": {
            "hibernated": True,
            "worktree": record_versions.read(
                records.Worktree, {"branch": "fix", "files": 1, "added": 12, "removed": 3}
            ),
        },
        "there": {"id": "box/1", "name": "box/there", "host": "box", "reachable": False},
    }

    def amend(route):
        reply = route.fetch().json()
        if '"view/changes"' in route.request.post_data:
            changes = reply[-1] if isinstance(reply, list) else reply  # the first are in a batch
            for row in changes["result"]["rows"]:
                row["session"] |= more[row["session"]["name"]]
                row |= describe(row)
        route.fulfill(json=reply)

    page = web.open()
    page.route("**/api", amend)
    page.reload()
    expect(page.locator(".row .facts")).to_have_text(["unreachable · project", "asleepfix+12−3"])
    expect(open_pane(page, "box/there").get_by_role("heading")).to_have_text("box/there")
    page.unroute_all(behavior="ignoreErrors")
