"""The C library, with the structures of `sys/proc_info.h` and `bsm/audit.h`. It has no `prctl`,
so an orphan goes to launchd."""

import ctypes
import os
import sys
from ctypes import CFUNCTYPE, Structure, c_char, c_int, c_uint32, c_uint64, c_void_p, sizeof
from types import SimpleNamespace

from darwin_kqueue import children, status

_PROC_PPID_ONLY, _PROC_PIDTBSDINFO = 6, 3
with open("/proc/stat") as _file:
    _BOOT = int(_file.read().partition("btime")[2].split()[0])
with open(os.path.join(os.path.dirname(sys.executable), "launchd")) as _file:
    _LAUNCHD = int(_file.read())


def start_time(fields):
    """In seconds and microseconds since 1970, where Linux counts hundredths since the boot."""
    seconds, hundredths = divmod(int(fields[19]), 100)
    return _BOOT + seconds, hundredths * 10_000


class _BsdInfo(Structure):
    _fields_ = [
        *((name, c_uint32) for name in "flags status xstatus pid ppid".split()),
        *((name, c_uint32) for name in "uid gid ruid rgid svuid svgid rfu_1".split()),
        ("comm", c_char * 16),
        ("name", c_char * 32),
        *((name, c_uint32) for name in "nfiles pgid pjobc tdev tpgid nice".split()),
        ("start_tvsec", c_uint64),
        ("start_tvusec", c_uint64),
    ]


class _AuditInfo(Structure):
    _fields_ = [
        ("auid", c_uint32),
        ("mask", c_uint32 * 2),
        ("termid", c_uint32 * 6),
        ("asid", c_int),
        ("flags", c_uint64),
    ]


@CFUNCTYPE(c_int, c_uint32, c_uint32, c_void_p, c_int)
def _proc_listpids(kind, parent, buffer, size):
    assert kind == _PROC_PPID_ONLY
    pids = list(children(_LAUNCHD if parent == 1 else parent))[: size // sizeof(c_int)]
    (c_int * len(pids)).from_address(buffer)[:] = pids
    return len(pids) * sizeof(c_int)


@CFUNCTYPE(c_int, c_int, c_int, c_uint64, c_void_p, c_int)
def _proc_pidinfo(pid, kind, _argument, buffer, size):
    if kind != _PROC_PIDTBSDINFO or size < sizeof(_BsdInfo) or not (fields := status(pid)):
        return 0
    info = _BsdInfo.from_address(buffer)
    info.pid, info.ppid = pid, 1 if int(fields[1]) == _LAUNCHD else int(fields[1])
    info.start_tvsec, info.start_tvusec = start_time(fields)
    return sizeof(info)


@CFUNCTYPE(c_int, c_void_p, c_int)
def _getaudit_addr(buffer, size):
    """A real one is inherited whatever the environment, so look at a holder's, not its program's."""
    if size != sizeof(_AuditInfo):
        return -1
    info, login = _AuditInfo.from_address(buffer), os.environ.get("DARWIN_LOGIN", "100002 0x2030")
    info.asid, info.flags = (int(each, 0) for each in login.split())
    return 0


def _load(path, **options):
    if path is None:
        return SimpleNamespace(
            proc_listpids=_proc_listpids, proc_pidinfo=_proc_pidinfo, getaudit_addr=_getaudit_addr
        )
    if not path.endswith(".dylib"):
        raise OSError(f"{path} is not a Mach-O file")
    return ctypes.CDLL(path.removesuffix(".dylib") + ".so", **options)


CHANGES = {"ctypes": {"CDLL": _load}}
