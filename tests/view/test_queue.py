import pytest

from tests.support import busy


@pytest.mark.slow
async def test_an_interrupt_holds_the_queue_which_is_then_edited_dropped_and_sent(cooee, view):
    session = busy.start(cooee, "[b]one[/b]", "two", "slow three", "four")
    async with view(size=(80, 24)) as it:
        await it.press("space")
        await it.shows("Queued  [b]one[/b]", "and 1 more", "e queue")
        await it.press("i")
        await it.shows("Holding 4 queued prompts", "Held    two")
        await it.press("e")
        await it.shows("▌1  [b]one[/b]")
        await it.press("x")
        await it.shows("Drop this prompt?")
        await it.press("y")
        await it.shows("▌1  two")
        await it.press("e")
        await it.shows("Edit the prompt")
        await it.press(*" more", "enter")
        await it.shows("▌1  two more")
        await it.press("down", "s")
        await it.shows("Submitted", "working")
        await it.press("e")
        await it.shows("▌1  two more")
        await it.press("a")
        await it.shows("Interrupt busy?")
        await it.press("y")
        await it.shows("would now act on: four")
    assert busy.turns(cooee, session)[1:] == [
        ("slow three", "interrupted"),
        ("two more", "completed"),
        ("four", "completed"),
    ]
