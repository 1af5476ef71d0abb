"""What psutil 7.2 can tell of another process on macOS."""

import os

import psutil
from darwin_kqueue import status
from darwin_libsystem import start_time

_APPLES_OWN = "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"


class _Kernel(psutil._psplatform.Process):
    def create_time(self, monotonic=False):
        if not (fields := status(self.pid)):
            return super().create_time()
        seconds, microseconds = start_time(fields)
        return seconds + microseconds / 1e6

    def _require_running(self):
        """Its C code leaves an error set if the process exits meanwhile (psutil's issue 2854)."""
        if not status(self.pid):
            raise SystemError("a built-in function returned a result with an exception set")

    def cmdline(self):
        self._require_running()
        return super().cmdline()

    def environ(self):
        """XNU's `sysctl_procargsx` leaves it out for a restricted program, and gives no error."""
        self._require_running()
        program = self.exe()
        is_hidden = program.startswith(_APPLES_OWN) and "python" not in os.path.basename(program)
        return {} if is_hidden else super().environ()


psutil._psplatform.Process = _Kernel
CHANGES = {"psutil": {}}
