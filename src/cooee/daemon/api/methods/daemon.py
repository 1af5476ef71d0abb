"""Methods about the daemon itself."""

import os

from cooee import __version__
from cooee.core import records
from cooee.daemon.api.methods.table import Call, Params, method


@method("daemon/status")
async def status(call: Call, params: Params) -> records.Daemon:
    """The daemon's pid, version and sockets, and the number of its latest event."""
    paths = call.services.paths
    return {
        "pid": os.getpid(),
        "version": __version__,
        "api_socket": paths.api_socket,
        "wire_socket": paths.wire_socket,
        "seq": call.services.store.last_event(),
    }


@method("daemon/stop")
async def stop(call: Call, params: Params) -> None:
    """Ends the daemon. Sessions run on, and the next call from a client starts another."""
    call.services.shutdown.set()
