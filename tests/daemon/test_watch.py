import asyncio

from cooee.daemon.state.watch import Watch


def test_a_wait_that_is_cancelled_as_it_is_met_is_cancelled():
    async def race():
        watch, changes = Watch(), []
        waiting = asyncio.create_task(watch.until(lambda: changes, 60))
        await asyncio.sleep(0)
        changes.append(1)
        watch.notify()
        waiting.cancel()
        await asyncio.wait([waiting])
        return waiting

    assert asyncio.run(race()).cancelled()
