"""The daemon's entry point."""

import gc
import sys

# What the imports make lives for good. Searching it for garbage takes a third of a start and stop.
gc.disable()
from cooee.daemon.main import main  # noqa: E402

gc.freeze()
gc.enable()
sys.exit(main())
