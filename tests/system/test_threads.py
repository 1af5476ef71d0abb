"""Work in a thread stands still while the loop is busy."""

import asyncio
import threading

import pytest

from cooee.core.display import markdown
from cooee.system import threads


@pytest.fixture
def runner():
    with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(threads.Selector())) as it:
        yield it


def test_a_thread_waits_for_the_loop_to_rest(runner, monkeypatch):
    monkeypatch.setattr(threads, "_LONGEST_WAIT", 60)
    order, began = [], threading.Event()

    def work():
        began.set()
        threads.give_way()
        order.append("thread")

    async def busy():
        threads.give_way()  # which must not make the loop wait for itself
        done = asyncio.get_running_loop().run_in_executor(None, work)
        began.wait()
        for _ in range(200):  # each turn gives the interpreter up
            await asyncio.sleep(0)
        order.append("loop")
        await done

    runner.run(busy())
    assert order == ["loop", "thread"]


def test_work_ends_on_a_loop_that_never_rests(runner):
    async def busy():
        done = asyncio.get_running_loop().run_in_executor(None, threads.give_way)
        while not done.done():
            await asyncio.sleep(0)
        return done.exception()

    assert runner.run(busy()) is None


def test_a_tree_is_deleted_in_steps_and_no_link_is_followed(tmp_path, monkeypatch):
    steps = []
    monkeypatch.setattr(threads, "give_way", lambda: steps.append(1))
    (kept := tmp_path / "kept").mkdir()
    (kept / "file").touch()
    (deep := tmp_path / "top/a/b").mkdir(parents=True)
    (deep / "file").touch()
    (deep / "link").symlink_to(kept)
    (tmp_path / "link").symlink_to(kept)
    for name in ("top", "link", "missing"):
        threads.delete_tree(str(tmp_path / name))
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["file", "kept", "link"]
    assert len(steps) == 4


def test_markdown_is_parsed_in_steps():
    steps, text = [], "- One *point*\n\n" * 50
    assert markdown.tree(text, lambda: steps.append(1)) == markdown.tree(text)
    assert len(steps) > 150
