"""The view under Textual's pilot, on a real daemon with real sessions."""

import asyncio
import contextlib
import inspect
import sys

import pytest
from textual._context import visible_screen_stack

from cooee.view import look
from cooee.view.app import AgentView
from cooee.view.options import Options
from tests.support.waiting import LOOK_AGAIN, WAIT

SCRIPTED = [sys.executable, "-m", "cooee.agents.demo.program"]


def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(
        test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters})
    )
    return True


class Driver:
    def __init__(self, options):
        self.now, self.written, self.drawn = 0.0, [], asyncio.Event()
        self.app = AgentView(Options(clock=lambda: self.now, **options))
        self.app.write_to_terminal = self.written.append
        self.app.post_display_hook = self.drawn.set

    @property
    def lines(self):
        """As Textual draws. Without the stack, what is under a dialog would at times be blank."""
        visible_screen_stack.set(self.app._background_screens)
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        row = self.app.home.row
        return row["session"]["name"] if row["session"] else row["ask"]["question"]

    async def until(self, condition):
        try:
            async with asyncio.timeout(WAIT):
                while not condition():
                    self.drawn.clear()
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(LOOK_AGAIN):
                            await self.drawn.wait()
        except TimeoutError:
            raise AssertionError(f"it never came; the view shows:\n{self.text}") from None

    async def shows(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def hides(self, text):
        await self.until(lambda: text not in self.text)

    async def press(self, *keys):
        """As a person who has had time to look."""
        self.now += 10
        await self.pilot.press(*keys)

    async def click(self, text, times=1, after=10):
        await self.shows(text)
        self.now += after
        y = next(y for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(self.lines[y].index(text), y), times=times)


@pytest.fixture
def view(cooee):
    @contextlib.asynccontextmanager
    async def opened(size=(120, 36), ctrl_enter=True, **options):
        colours = look.on_background((0, 0, 0), ctrl_enter)
        agents = {"demo": [*SCRIPTED, "", "0"], "command": []}
        driver = Driver(
            {
                "paths": cooee.paths,
                "look": colours,
                "agents": agents,
                "folder": str(cooee.project),
                **options,
            }
        )
        async with driver.app.run_test(size=size) as driver.pilot:
            await driver.until(lambda: driver.written)
            yield driver

    return opened


@pytest.fixture
def story(cooee):
    """Starts one of the demo's scripted agents, and waits for it to rest."""

    def start(name, pace=0, **options):
        session = cooee.start(
            *SCRIPTED, name, pace, name=name, prompt="Go", agent="demo", **options
        )
        cooee.wait(session, "working" if pace else "waiting", "done")
        return session

    return start
