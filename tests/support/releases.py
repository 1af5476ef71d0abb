"""Other versions of cooee, each installed in an environment of its own."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import cooee
from tests.support import waiting
from tests.support.waiting import WAIT

FIRST = "b1f9012"
TODAY = Path(cooee.__file__).parent
_REPOSITORY = Path(__file__).parents[2]


def from_git(commit):
    """The package as it was. It is kept beside today's dependencies, with its compiled files."""
    kept = Path(sys.prefix, "releases", commit)
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        fresh = tempfile.mkdtemp(dir=kept.parent)
        argv = ["git", "-C", _REPOSITORY, "archive", commit, "src/cooee"]
        subprocess.run(["tar", "-xC", fresh], input=subprocess.check_output(argv), check=True)
        with contextlib.suppress(OSError):  # another worker was first
            os.rename(fresh, kept)
        shutil.rmtree(fresh, ignore_errors=True)
    return kept / "src/cooee"


def edited(folder, edits):
    """Today's package, as a later version might be. `edits` are (file, old text, new text)."""
    package = Path(shutil.copytree(TODAY, folder / "later/cooee"))
    for name, old, new in edits:
        assert old in (text := (package / name).read_text()), f"{name} no longer has {old!r}"
        (package / name).write_text(text.replace(old, new))
    return package


class Install:
    """Runs `package` in a test's home. It shares today's dependencies."""

    def __init__(self, home, package):
        self._home, prefix = home, home.folder / "install"
        venv.EnvBuilder(symlinks=True).create(prefix)
        packages = Path(sysconfig.get_path("purelib", vars={"base": prefix}))
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self._package = packages / "cooee"
        self._package.symlink_to(package)
        self.python, self.program = prefix / "bin/python", prefix / "bin/cooee"
        self.program.write_text(
            f"#!{self.python}\nimport sys\nfrom cooee.cli.main import main\nsys.exit(main())"
        )
        self.program.chmod(0o755)

    def upgrade(self):
        """In place, as pip does, so that running holders find today's code at their old path."""
        self._package.unlink()
        self._package.symlink_to(TODAY)

    def __call__(self, *arguments, program=None):
        done = subprocess.run(
            [program or self.program, *map(str, arguments)],
            env=self._home.env,
            cwd=self._home.project,
            capture_output=True,
            text=True,
            timeout=2 * WAIT,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def wait(self, session, states):
        return self.json("wait", session, "--for", states, "--timeout", WAIT)

    def until(self, condition):
        """It cannot listen for events, since today's client would replace an older daemon."""
        assert (value := waiting.until(condition, time.sleep)), "it never came"
        return value
