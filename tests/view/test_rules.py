"""Making, listing and revoking a rule in the view."""

from tests.support import asking


async def test_one_key_makes_a_rule_and_a_dialog_makes_a_wider_one(cooee, view):
    def rules():
        return [(it["command"], it["prefix"], it["uses"]) for it in cooee.client.call("rule/list")]

    asking.repository(cooee.project)
    asking.start(cooee, "a", "npm test")
    cooee.open_asks(1)
    asking.start(cooee, "b", "npm test because It needs the network.")
    cooee.open_asks(2)
    async with view() as it:
        await it.shows("2 sessions", "It needs the network.", "Always allow in this repository")
        await it.press("a")
        await it.shows("Allowed for 8 hours")
        cooee.wait("a", "done"), cooee.wait("b", "done")
        assert rules() == [("npm test", False, 1)]

        for _ in range(2):
            cooee.client.send("a", "git log -3")
            assert not (ask := cooee.open_asks()[0])["offer"]["suggested"]
            cooee.client.call("ask/answer", ask=ask["id"], text="yes")
        cooee.client.send("a", "git log -3")
        await it.until(lambda: any(r["ask"] and r["ask"]["offer"]["suggested"] for r in rows(it)))
        await it.press("w")
        await it.shows("You have allowed this twice")
        await it.press("A")
        await it.shows("all that begins with")
        await it.press("tab", "end", *["backspace"] * 4, "enter")
        await it.shows("would let an agent run anything")
        await it.press("space", *"log", "tab", "left", "enter")
        await it.shows("Allowed for good")
        assert rules()[1:] == [("git log", True, 0)]

        await it.press("R")
        await it.shows("1 use · 8h left", "git log …", "0 uses · for good")
        await it.press("x")
        await it.hides("1 use · 8h left")
        assert rules() == [("git log", True, 0)]


def rows(driver):
    return driver.app.home.feed.rows.values()
