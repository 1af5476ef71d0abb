"""Keeps coding agents running in the background, and calls you when one needs you.

The names in `__all__` are the public Python interface. Every submodule is private.
"""

__version__ = "0.2.0"
__all__ = ["Ask", "Client", "CooeeError", "Sent", "Session", "Turn", "__version__"]

# Here and wherever start-up time or a holder's memory counts, `typing` is not imported.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from cooee.client.api import Client
    from cooee.core.errors import CooeeError
    from cooee.core.records import Ask, Sent, Session, Turn
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'cooee' has no attribute {name!r}")
        from importlib import import_module

        homes = {"Client": "client.api", "CooeeError": "core.errors"}
        return getattr(import_module("cooee." + homes.get(name, "core.records")), name)
