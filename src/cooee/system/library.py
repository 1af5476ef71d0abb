"""Finding libghostty-vt. Importing pyghostty would take 400 ms, and only its library is needed."""

import importlib.util
import os
import sys

from cooee.core.errors import CooeeError


def library_path() -> str:
    spec = importlib.util.find_spec("pyghostty")
    if spec is None or spec.origin is None:
        raise CooeeError("the pyghostty package is missing; reinstall cooee")
    name = "libghostty-vt.dylib" if sys.platform == "darwin" else "libghostty-vt.so"
    return os.path.join(os.path.dirname(spec.origin), "_lib", name)
