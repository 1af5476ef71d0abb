"""A scripted agent: a small terminal program that plays a story, then echoes its prompts."""

import http.client
import itertools
import json
import os
import re
import select
import sys
import time
import tty

from cooee.agents.demo import shop
from cooee.agents.demo.stories import STORIES, address_notes
from cooee.core.text import visible

_KEY = re.compile(r"\x1b\[200~.*?\x1b\[201~|\x1b\[[0-?]*[@-~]|\x1bO.|.", re.DOTALL)


class Interrupted(Exception):
    pass


def _show(text: str, style: str = "0") -> None:
    print(f"\x1b[{style}m{visible(text)}\x1b[0m", flush=True)


def _keys() -> list[str]:
    data = os.read(0, 65536)
    while data.count(b"\x1b[200~") > data.count(b"\x1b[201~"):
        data += os.read(0, 65536)
    if not data:
        raise EOFError
    return _KEY.findall(data.decode(errors="replace"))


def _post(route: str, **news: object) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection(os.environ["COOEE_MAILBOX"].removeprefix("http://"))
    headers = {"Authorization": f"Bearer {os.environ['COOEE_MAILBOX_TOKEN']}"}
    connection.request("POST", route, json.dumps(news), headers)
    return connection


def _tell(event: str, **news: object) -> None:
    _post("/news", event=event, **news).getresponse().read()


class Stage:
    def __init__(self, pace: float, writes: bool = False) -> None:
        self._pace, self._writes = pace, writes
        self.last_answer = ""

    def write(self, files: dict[str, str]) -> None:
        if self._writes:
            shop.write(".", files)

    def tool(self, text: str, seconds: float) -> None:
        _tell("tool", text=text)
        _show(f"● {text}", "2")
        end = time.monotonic() + seconds * self._pace
        while select.select([0], [], [], max(0, end - time.monotonic()))[0]:
            if "\x1b" in _keys():
                raise Interrupted

    def ask(
        self, kind: str, text: str, options: list[str], detail: str = "", form: str = "text"
    ) -> str:
        _show(f"\n{text}", "1")
        for line in detail.splitlines():
            _show(f"  {line}", {"+": "32", "-": "31"}.get(line[:1], "0"))
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        _show("  " + "   ".join(f"{number}. {option}" for number, option in numbered.items()), "36")
        held = _post(
            "/ask",
            event="ask",
            kind=kind,
            text=text,
            options=options,
            detail=detail,
            detail_format=form,
        )
        try:
            answer = None
            while answer is None:
                if at_terminal := held.sock not in select.select([0, held.sock], [], [])[0]:
                    if "\x1b" in (keys := _keys()):
                        raise Interrupted
                    answer = numbered.get(keys[0])
                else:
                    answer = str(json.load(held.getresponse())["answer"])
        finally:
            held.close()
        _tell("settled", text=answer, at_terminal=at_terminal)
        _show(f"  → {answer}\n", "2")
        self.last_answer = answer
        return answer


def _read_prompt() -> str:
    draft = ""
    while True:
        print(f"\r\x1b[K❯ {visible(draft).replace(chr(10), ' ')[-70:]}", end="", flush=True)
        for key in _keys():
            if key in ("\r", "\n") and draft.strip():
                print(f"\r\x1b[K\x1b[1m❯ {visible(draft)}\x1b[0m\n")
                return draft
            if key in ("\x7f", "\x15"):
                draft = draft[:-1] if key == "\x7f" else ""
            elif key.startswith("\x1b[200~"):
                draft += key[6:-6]
            elif key.isprintable():
                draft += key


def main(name: str, pace: str = "1", mode: str = "") -> None:
    """Only with the `mode` "write" does a story change files."""
    tty.setcbreak(0)
    print("\x1b[?2004h", end="")
    _show("A scripted agent from `cooee demo`. It calls no model and runs no command.\n", "2")
    stage = Stage(float(pace), mode == "write")
    story = STORIES[name][1] if name in STORIES else None
    _tell("ready")
    while True:
        prompt = _read_prompt()
        _tell("prompt", text=prompt)
        if mode == "write" and stage.last_answer and prompt.startswith("I have reviewed"):
            story = address_notes
        try:
            if story is None:
                stage.tool("Thinking", 1.5)
            answer = story(stage) if story else f"A real agent would now act on: {prompt}"
        except Interrupted:
            _show("Interrupted.\n", "2")
            _tell("answer", outcome="interrupted")
        else:
            _show(f"\n{answer}\n")
            _tell("answer", text=answer)
        story = None


if __name__ == "__main__":
    try:
        # A composer adds flags, which a script has no use for.
        main(*itertools.takewhile(lambda word: not word.startswith("--"), sys.argv[1:]))
    except (KeyboardInterrupt, EOFError):
        sys.exit(0)
