"""Gives cooee's modules their own `import` and `open`. Python and the libraries stay on Linux,
since on "darwin" they would load extensions that are not here."""

import builtins
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

_MISSING = {
    "os": "pidfd_open sched_getaffinity pipe2 eventfd memfd_create O_PATH O_TMPFILE",
    "select": "epoll",
    "socket": "SO_PEERCRED SOCK_CLOEXEC",
    "resource": "prlimit RLIMIT_MSGQUEUE RLIMIT_NICE RLIMIT_RTPRIO RLIMIT_RTTIME RLIMIT_SIGPENDING",
}
_CHANGED_IN = {
    "os": ["darwin_terminals"],
    "fcntl": ["darwin_terminals"],
    "termios": ["darwin_terminals"],
    "select": ["darwin_terminals", "darwin_kqueue"],
    "socket": ["darwin_sockets"],
    "ctypes": ["darwin_libsystem"],
    "psutil": ["darwin_psutil"],
}


def _without_proc(path):
    return f"/no{path}" if str(path).startswith("/proc/") else path


def _taking_a_path(function):
    return lambda path, *more, **options: function(_without_proc(path), *more, **options)


class _Changed:
    def __init__(self, real, changes, missing=""):
        vars(self).update(changes, _real=real, _missing=missing.split())

    def __getattr__(self, name):
        if name in self._missing:
            raise AttributeError(f"macOS has no {self._real.__name__}.{name}")
        return getattr(self._real, name)

    def __setattr__(self, name, value):
        setattr(self._real, name, value)


def _as_on_darwin(name, real):
    changes = {}
    if name == "sys":
        changes["platform"] = "darwin"
    elif name == "os":
        changes["path"] = _Changed(os.path, {"exists": _taking_a_path(os.path.exists)})
    elif name == "glob":
        changes["glob"] = _taking_a_path(real.glob)
    for module in _CHANGED_IN.get(name, ()):
        changes |= __import__(module).CHANGES[name]
    return _Changed(real, changes, _MISSING.get(name, "")) if changes or name in _MISSING else real


_given = {}


def _import(name, *more, **options):
    real = __import__(name, *more, **options)
    if real not in _given:
        _given[real] = _as_on_darwin(real.__name__, real)
    return _given[real]


class _Loader(SourceFileLoader):
    def exec_module(self, module):
        module.__builtins__ = vars(builtins) | {"__import__": _import, "open": _taking_a_path(open)}
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name, path, _target=None):
        # Codex's launcher has a copy of `exits`.
        if name.partition(".")[0] in ("cooee", "exits") and (
            spec := PathFinder.find_spec(name, path)
        ):
            spec.loader = _Loader(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, _Finder)
if "-I" not in sys.orig_argv and "PYTHONPATH" in os.environ:  # which a `._pth` file turns off
    sys.path[:0] = os.environ["PYTHONPATH"].split(":")
