"""A turn's steps, as `cooee log --steps` prints them."""

from __future__ import annotations

import time

from cooee.cli import output
from cooee.cli.output import DIM, style
from cooee.core.display import steps as words
from cooee.core.text import age, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cooee.core.records import Step


def lines(steps: list[Step], is_running: bool) -> Iterator[str]:
    now = time.time()
    for step in steps:
        margin = "    " if step["nested"] else "  "
        if step["kind"] == "text":
            yield output.indent(visible(step["text"]), margin)
            continue
        took = words.duration(step, now)
        yield f"{margin}{words.MARKS[step['state']]} {words.title(step)}" + (
            style(f"  {took}", DIM) if took else ""
        )
        if step["result"]:
            yield style(output.indent(visible(step["result"]), margin + "    "), DIM)
    if is_running and steps and all(each["state"] != "running" for each in steps):
        last = max(each["ended_at"] or each["started_at"] for each in steps)
        yield style(f"  … Thinking for {age(now - last)}", DIM)
