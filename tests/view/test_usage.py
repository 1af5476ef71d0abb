import pytest

from tests.support.teller import Teller

pytestmark = pytest.mark.slow


async def test_the_peek_has_the_figures_and_the_header_a_limit_until_its_reset(cooee, view):
    agent = Teller(cooee)
    async with view() as it:
        agent.use(percent=50, model="[b]opus")
        await it.shows("[b]opus · context 42% · 1.2k in, 30 out · $0.25")
        assert "limit" not in it.text and it.text.count("opus") == 1
        agent.use(percent=92)
        await it.until(lambda: "claude 5-hour limit 92%, resets" in it.lines[0])
        agent.use(percent=93, resets_in=1)
        await it.hides("limit")
