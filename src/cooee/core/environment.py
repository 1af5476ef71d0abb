"""The environment that a session gets from the command that started it."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

SESSION_VARIABLE = "COOEE_SESSION"

# These name the caller's terminal, or the agent session that the caller is in.
_IDENTITY = (
    *("TMUX", "TMUX_PANE", "STY", "WINDOW", "WINDOWID", "ZELLIJ", "ZELLIJ_*", "TERMCAP"),
    *("COLUMNS", "LINES", "SSH_TTY", "GPG_TTY", "TERM_SESSION_ID", "ITERM_SESSION_ID"),
    *("KITTY_WINDOW_ID", "KITTY_PID", "KITTY_LISTEN_ON", "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET"),
    *("ALACRITTY_WINDOW_ID", "ALACRITTY_SOCKET", "GNOME_TERMINAL_SCREEN", "WT_SESSION"),
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID"),
    *("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_MESSAGING_*", "CODEX_THREAD_ID"),
    *("OLDPWD", "_", "COOEE_JOB", "COOEE_SHELL", SESSION_VARIABLE),
    *("COOEE_PI_EXTENSION", "COOEE_PI_CONFIG"),
    *("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_COOEE"),
)
# What a program needs to run at all, and to find its own daemon.
_BASICS = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_*"),
    *("TERM", "COLORTERM", "XDG_*_HOME", "XDG_RUNTIME_DIR", "COOEE_HOME"),
)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    # Most are plain names, and compiling each would slow every start.
    return any(name == it if it.isidentifier() else fnmatchcase(name, it) for it in patterns)


def is_denied(name: str, deny: list[str]) -> bool:
    """A miss leaks a secret, so any letter case will do, a dash for an underscore, and `.*` as in a
    regular expression."""

    def loose(text: str) -> str:
        return text.upper().replace("-", "_").replace(".*", "*")

    return _matches(name, deny) or _matches(loose(name), map(loose, deny))


def without_identity(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _matches(name, _IDENTITY)}


def for_session(env: Mapping[str, str], allow: list[str] | None, deny: list[str]) -> dict[str, str]:
    kept = {
        name: value
        for name, value in without_identity(env).items()
        if (allow is None or _matches(name, (*allow, *_BASICS))) and not is_denied(name, deny)
    }
    # The session's terminal is the holder's, which speaks xterm, whatever the caller sat in.
    if not kept.get("TERM", "").startswith("xterm"):
        kept["TERM"] = "xterm-256color"
    if kept.get("TERM_PROGRAM") == "tmux":
        del kept["TERM_PROGRAM"]
        kept.pop("TERM_PROGRAM_VERSION", None)
    return kept
