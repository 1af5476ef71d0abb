"""Checks that cooee installs on a Mac with no compiler: `make wheels`.

An installer takes the newest version that fits, and builds it if it has no wheel. So this
resolves in that way, and only then looks for wheels. Its arguments go to `uv pip compile`.
"""

import itertools
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

MACHINES, PYTHONS = ("arm64", "x86_64"), ((3, 11), (3, 12), (3, 13), (3, 14))
OLDEST_MACOS = 13, 0
PURE_PYTHON = {"http-ece"}  # published only as source


def resolve(*arguments):
    """The packages for every system at once, each with a marker and its files."""
    uv = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--universal", *arguments]
    project = Path(__file__).parents[1] / "pyproject.toml"
    argv = [*uv, "--python-version", "3.11", "--format", "pylock.toml", project]
    return tomllib.loads(subprocess.check_output(argv, text=True))["packages"]


def needed(packages, machine, python):
    version = ".".join(map(str, python))
    mac = {"sys_platform": "darwin", "platform_system": "Darwin", "platform_machine": machine}
    mac |= {"python_version": version, "python_full_version": f"{version}.0"}
    return [it for it in packages if "marker" not in it or Marker(it["marker"]).evaluate(mac)]


def has_wheel(package, machine, python):
    platforms, abi = list(tags.mac_platforms(OLDEST_MACOS, machine)), "cp{}{}".format(*python)
    fitting = {
        *tags.cpython_tags(python, [abi], platforms),
        *tags.compatible_tags(python, abi, platforms),
    }
    names = (it.get("name") or it["url"].rpartition("/")[2] for it in package.get("wheels", ()))
    return any(fitting & parse_wheel_filename(name)[3] for name in names)


def main():
    packages, failed = resolve(*sys.argv[1:]), False
    for machine, python in itertools.product(MACHINES, PYTHONS):
        wanted = needed(packages, machine, python)
        lacking = [
            f"{it['name']} {it['version']}"
            for it in wanted
            if it["name"] not in PURE_PYTHON and not has_wheel(it, machine, python)
        ]
        verdict = f"no wheel for {', '.join(lacking)}" if lacking else f"{len(wanted)} packages, ok"
        print("{:<6}  Python {}.{}  {}".format(machine, *python, verdict))
        failed |= bool(lacking)
    return failed


if __name__ == "__main__":
    sys.exit(main())
