"""A shorter start for jobs and commands."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """torch and transformers make a million lasting objects, which the collector would go through again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        atexit.register(gc.unfreeze)  # Triton's bindings print a report of every object that is frozen at exit
        gc.enable()
