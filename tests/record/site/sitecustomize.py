"""Python runs this as it starts, if this folder is on its path."""

import sys

if sys.orig_argv[-1] == "cooee.daemon":
    from tests.record import tap

    tap.install()
