"""A box for text in which Enter sends."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip
from textual.widgets import TextArea

SEND_KEYS = ("ctrl+enter", "ctrl+y")
_NEW_LINE = ("shift+enter", "alt+enter", "ctrl+j")


class Box(TextArea):
    def __init__(
        self,
        submit: Callable[[], None],
        shortcut: Callable[[], None] = lambda: None,
        placeholder: str = "",
    ) -> None:
        """Both are called at the key itself, before any that came in the same burst is typed."""
        super().__init__(placeholder=placeholder, highlight_cursor_line=False, compact=True)
        self._submit, self._shortcut = submit, shortcut
        self.cursor_blink = False  # a blink would wake an idle view twice a second

    async def _on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self._submit()
        elif event.key in SEND_KEYS:
            self._shortcut()
        elif event.key in _NEW_LINE:
            self.insert("\n")
        else:
            return
        event.stop()
        event.prevent_default()

    def render_line(self, y: int) -> Strip:
        # Textual fails on wrapping the placeholder to no width.
        return super().render_line(y) if self.content_size.width > 0 else Strip.blank(0)

    def set_text(self, text: str) -> None:
        if text != self.text:
            self.load_text(text)
            self.move_cursor(self.document.end)
