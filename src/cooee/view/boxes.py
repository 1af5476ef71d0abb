"""A box for text in which Enter sends."""

from textual import events
from textual.message import Message
from textual.widgets import TextArea

SEND_KEYS = ("ctrl+enter", "ctrl+y")
_NEW_LINE = ("shift+enter", "alt+enter", "ctrl+j")


class Box(TextArea):
    class Submitted(Message):
        pass

    class Shortcut(Message):
        """One of `SEND_KEYS`. It is passed on in order with the text typed before it."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder, highlight_cursor_line=False, compact=True)
        self.cursor_blink = False  # a blink would wake an idle view twice a second

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Submitted())
        elif event.key in SEND_KEYS:
            self.post_message(self.Shortcut())
        elif event.key in _NEW_LINE:
            self.insert("\n")
        else:
            return
        event.stop()
        event.prevent_default()

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.load_text(text)
            self.move_cursor(self.document.end)
