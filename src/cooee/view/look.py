"""Colours that suit the person's terminal, and what its keyboard can send."""

from dataclasses import dataclass, replace

from textual.theme import BUILTIN_THEMES, Theme

from cooee.client import terminal_queries
from cooee.core.terminal import colours
from cooee.system.paths import Paths

Rgb = tuple[int, int, int]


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
    # Of a patch's line: its sign, its background, and its changed words.
    added: tuple[str, str, str] = "green", "", "reverse"
    removed: tuple[str, str, str] = "red", "", "reverse"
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
    dark = colours.is_dark(background)

    def tint(share: float) -> str:
        towards = 255 if dark else 0
        return "#" + "".join(f"{round(part + (towards - part) * share):02x}" for part in background)

    def wash(colour: str, share: float) -> str:
        pairs = zip(background, bytes.fromhex(colour[1:]), strict=True)
        return "on #" + "".join(f"{round(part + (to - part) * share):02x}" for part, to in pairs)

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
        added=(good, wash(good, 0.12), wash(good, 0.3)),
        removed=(bad, wash(bad, 0.12), wash(bad, 0.3)),
        ctrl_enter=ctrl_enter,
    )


def probe(paths: Paths) -> Look:
    """Ask the terminal for its colours, and whether it has kitty's keyboard protocol."""
    found = terminal_queries.ask(paths, 0, 1)
    if background := found.colours.get(colours.BACKGROUND):
        return on_background(background, found.speaks_kitty)
    return Look(ctrl_enter=found.speaks_kitty)
