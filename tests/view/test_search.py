from tests.support import echoing


async def test_the_filter_finds_an_old_conversation_and_it_is_resumed(cooee, view):
    echoing.long_ago(cooee, "old", "Why is refreshToken stale?", "Thanks")
    cooee.sh("cat", name="other")
    async with view(size=(80, 24)) as it:
        await it.shows("other")
        assert "old" not in it.text
        await it.press("slash", *"token", "enter")
        await it.shows("refreshToken stale?")
        assert it.selected == "old" and "other" not in it.text
        await it.press("u")
        await it.shows("It starts again")
        await it.press("y")
        await it.shows("Enter attach")
        await it.press("escape")
        await it.shows("other", "old")


async def test_children_stand_below_their_parent_unless_they_need_the_person(cooee, view):
    echoing.family(cooee)
    async with view(size=(90, 24)) as it:
        await it.shows("from lead", "Working  2", "└ worker")
        assert [it.app.home.feed.rows[key]["name"] for key in it.app.home.listing.keys] == [
            "asker",
            "lead",
            "worker",
        ]
