"""Calls into macOS's C library, for processes that cannot afford psutil and for what it lacks."""

import ctypes
import struct

_SYSTEM = ctypes.CDLL(None)
_PROC_PPID_ONLY, _PROC_PIDTBSDINFO = 6, 3
_MOST_CHILDREN = 16384
_BSD_INFO = struct.Struct("=16xI100xQQ")  # proc_bsdinfo: pbi_ppid, and the two of pbi_start
_AUDIT_INFO = struct.Struct("=36xiQ")  # auditinfo_addr: ai_asid and ai_flags


def children(parent: int) -> list[int]:
    """Also those that have exited and not been collected."""
    pids = (ctypes.c_int * _MOST_CHILDREN)()
    size = _SYSTEM.proc_listpids(_PROC_PPID_ONLY, parent, pids, ctypes.sizeof(pids))
    return list(filter(None, pids[: max(0, size) // ctypes.sizeof(ctypes.c_int)]))


def parent_and_start(pid: int) -> tuple[int, float]:
    """Zeros if it has exited, or is another user's."""
    info = ctypes.create_string_buffer(_BSD_INFO.size)
    if _SYSTEM.proc_pidinfo(pid, _PROC_PIDTBSDINFO, ctypes.c_uint64(0), info, len(info)) <= 0:
        return 0, 0
    parent, seconds, microseconds = _BSD_INFO.unpack(info.raw)
    return parent, seconds + microseconds / 1e6


def audit_session() -> tuple[int, int]:
    """The id and flags of the login that this process descends from. Zeros if the call fails."""
    info = ctypes.create_string_buffer(_AUDIT_INFO.size)
    return (0, 0) if _SYSTEM.getaudit_addr(info, len(info)) else _AUDIT_INFO.unpack(info.raw)
