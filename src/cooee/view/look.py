"""Colours that suit the person's terminal, and what its keyboard can send."""

import os
import re
import select
import termios
import time
import tty
from dataclasses import dataclass, replace

from textual.theme import BUILTIN_THEMES, Theme

Rgb = tuple[int, int, int]
_PROBE_WAIT = 1.0  # it ends as soon as the terminal has answered, which nearly all do


@dataclass(frozen=True)
class Look:
    """Styles for Rich. Text and background always keep the terminal's own colours."""

    dark: bool = True
    attention: str = "yellow"
    working: str = "cyan"
    good: str = "green"
    bad: str = "red"
    accent: str = "magenta"
    muted: str = "dim"
    rule: str = "dim"
    selected: str = "none"
    button: str = "reverse"
    primary: str = "bold reverse magenta"
    ctrl_enter: bool = False

    @property
    def send_key(self) -> str:
        return "Ctrl+Enter" if self.ctrl_enter else "Ctrl+Y"

    def theme(self) -> Theme:
        base = BUILTIN_THEMES["ansi-dark" if self.dark else "ansi-light"]
        rule = self.rule if self.rule.startswith("#") else "ansi_bright_black"
        accent = self.accent if self.accent.startswith("#") else "ansi_magenta"
        variables = {
            **base.variables,
            **dict.fromkeys(("rule", "scrollbar"), rule),
            **dict.fromkeys(("focus", "scrollbar-hover", "scrollbar-active"), accent),
            **{f"scrollbar-background{each}": "ansi_default" for each in ("", "-hover", "-active")},
        }
        return replace(base, name="cooee", variables=variables)


def on_background(background: Rgb, ctrl_enter: bool = False) -> Look:
    red, green, blue = background
    dark = 0.299 * red + 0.587 * green + 0.114 * blue < 128

    def tint(share: float) -> str:
        towards = 255 if dark else 0
        return "#" + "".join(f"{round(part + (towards - part) * share):02x}" for part in background)

    attention, working, good, bad, accent = (
        ("#e8b454", "#62b6e0", "#86c97a", "#ee7a80", "#b9a0f5")
        if dark
        else ("#9a5b00", "#0b66a8", "#25742f", "#bf2732", "#6b3fc9")
    )
    return Look(
        *(dark, attention, working, good, bad, accent),
        muted=tint(0.55 if dark else 0.58),
        rule=tint(0.2),
        selected=f"on {tint(0.09 if dark else 0.06)}",
        button=f"on {tint(0.16 if dark else 0.1)}",
        primary=f"bold {tint(0)} on {accent}",
        ctrl_enter=ctrl_enter,
    )


def probe() -> Look:
    """Ask the terminal for its background colour, and whether it has kitty's keyboard protocol."""
    cooked, replies = termios.tcgetattr(0), b""
    tty.setraw(0, termios.TCSADRAIN)
    try:
        os.write(1, b"\x1b]11;?\x1b\\\x1b[?u\x1b[c")
        deadline = time.monotonic() + _PROBE_WAIT
        while not re.search(rb"\x1b\[\?[\d;]*c", replies):
            if not select.select([0], [], [], max(0, deadline - time.monotonic()))[0]:
                break
            if not (data := os.read(0, 1024)):
                break
            replies += data
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, cooked)
    ctrl_enter = bool(re.search(rb"\x1b\[\?\d+u", replies))
    part = rb"([0-9a-fA-F]{2})[0-9a-fA-F]*"
    if colour := re.search(rb"\x1b\]11;rgba?:" + b"/".join([part] * 3), replies):
        return on_background(
            (int(colour[1], 16), int(colour[2], 16), int(colour[3], 16)), ctrl_enter
        )
    return Look(ctrl_enter=ctrl_enter)
