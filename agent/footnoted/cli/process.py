"""Settings for a process that is ours alone. A program that calls `research` keeps its own."""

import atexit
import gc
import os
import sys

_NEW_OBJECTS = 200_000
# At that pace a server's older garbage would lie for thousands of calls.
_NEW_OBJECTS_IN_A_SERVER = 5_000
_TURN_SECONDS = 0.001


def tune(*, long_lived: bool = False) -> None:
    # Pydantic would import all of Logfire for its plugin, which nothing here uses.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "logfire-plugin")
    # The arrays are small, and numpy's idle threads would spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that live for ever. Searching them for garbage takes a fifth of the start.
    gc.set_threshold(_NEW_OBJECTS_IN_A_SERVER if long_lived else _NEW_OBJECTS, 10, 10)
    atexit.register(gc.freeze)
    # The event loop gives up the interpreter at each system call, and waits this long to get it back from a thread.
    sys.setswitchinterval(_TURN_SECONDS)
