"""Starting the daemon at login: a systemd user unit, or a launchd agent.

Either only starts it. Sessions are never its children to end, so that restarting or removing the
service leaves them running. launchd, which follows no daemon that detaches, sees a job that ends.
"""

import os
import plistlib
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from cooee.core.errors import CooeeError
from cooee.system.login_session import SERVICE_LABEL, SERVICE_VARIABLE

_UNIT = "cooee.service"
_PASSED = "COOEE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "SHELL", "LANG"
_START = [sys.executable, "-P", "-m", "cooee", "daemon", "start"]


def path() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{SERVICE_LABEL}.plist"
    base = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(base, "systemd/user", _UNIT)


def _quoted(word: str) -> str:
    for special, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
        word = word.replace(special, escaped)
    return f'"{word}"'


def unit(argv: list[str], env: Mapping[str, str]) -> str:
    lines = [
        "[Unit]",
        "Description=cooee, which keeps coding agents running",
        "",
        "[Service]",
        "Type=oneshot",
        "RemainAfterExit=yes",
        "KillMode=process",
        "OOMPolicy=continue",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in env.items()),
        f"ExecStart={' '.join(map(_quoted, argv))}",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return "\n".join(lines) + "\n"


def plist(argv: list[str], env: Mapping[str, str]) -> str:
    job = {
        "Label": SERVICE_LABEL,
        "ProgramArguments": argv,
        "EnvironmentVariables": {**env, SERVICE_VARIABLE: SERVICE_LABEL},
        "RunAtLoad": True,
        "AbandonProcessGroup": True,
        "ProcessType": "Interactive",  # or launchd would throttle every agent
    }
    return plistlib.dumps(job).decode()


def _run(*argv: str) -> str:
    """Why it failed, or nothing."""
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return f"`{' '.join(argv)}` failed: {done.stderr.strip()}" if done.returncode else ""


def install(home: str | None) -> tuple[str, str]:
    """The file's text, and advice."""
    is_mac = sys.platform == "darwin"
    if not is_mac and not shutil.which("systemctl"):
        raise CooeeError(
            "there is no systemd here; have your login or cron run `cooee daemon start`"
        )
    env = {name: os.environ[name] for name in _PASSED if os.environ.get(name)}
    env |= {"COOEE_HOME": home} if home else {}
    path().parent.mkdir(parents=True, exist_ok=True)
    path().write_text(text := (plist if is_mac else unit)(_START, env), errors="surrogateescape")
    if is_mac:  # launchd reads its folder at each login
        return text, "It starts at your next login."
    failure = _run("systemctl", "--user", "daemon-reload")
    if failure := failure or _run("systemctl", "--user", "enable", "--now", _UNIT):
        raise CooeeError(f"{path()} is written, but {failure}")
    return text, "It starts at login. To start it at boot instead, run `loginctl enable-linger`."


def remove() -> bool:
    if not path().exists():
        return False
    if sys.platform != "darwin" and shutil.which("systemctl"):
        _run("systemctl", "--user", "disable", _UNIT)
    path().unlink()
    return True
