"""A stand-in for macOS: a Python in which cooee's modules meet Darwin's system calls.

It behaves as the sources of XNU and psutil say, and has never been compared with a real Mac.
`sitecustomize.py` puts it in place, and the other files each hold one kind of behaviour.
"""

import os
import subprocess
import sys
from pathlib import Path

import psutil

import cooee

# An audit session's id and flags, for DARWIN_LOGIN. A later login has a higher id.
DESKTOP, SSH, NEXT_DESKTOP = "100002 0x2030", "100040 0x1001", "100077 0x2030"


def install(folder):
    """Makes `python` and `cooee` in `folder`. What they start has the same Python.

    A holder runs with `-I -S`, so no variable reaches it. A `._pth` file beside the program
    overrules those flags, and leaves each command line as it is."""
    (python := folder / "python").symlink_to(os.path.realpath(sys.executable))
    libraries = (each for each in sys.path if each.startswith((sys.prefix, sys.base_prefix)))
    path = [Path(__file__).parent, Path(cooee.__file__).parents[1], *libraries, "import site"]
    (folder / "python._pth").write_text("".join(f"{each}\n" for each in path))
    main = "import sys; from cooee.cli.main import main; sys.exit(main())"
    (folder / "cooee").write_text(f"#!{python}\n{main}\n")
    (folder / "cooee").chmod(0o755)
    (folder / "launchd").write_text(str(_adopter()))
    return folder


def _adopter():
    """The process that gets our orphans, which on Linux need not be pid 1."""
    argv = ["sh", "-c", "exec 3<&0; cat <&3 >/dev/null & echo $!"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.wait()
        return psutil.Process(int(shell.stdout.readline())).ppid()
