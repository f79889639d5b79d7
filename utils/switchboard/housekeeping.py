"""Less garbage collection, in a process that is there to run the course: the command, or a notebook's kernel."""

import atexit
import gc

# Importing LangChain makes half a million objects that live to the end. At Python's own threshold of 700,
# the collector walks through them again and again, and once more at exit.
THRESHOLD = 200_000
KERNEL_THRESHOLD = 1_000_000  # each collection then takes longer, which a server could not afford


def collect_less(threshold: int = THRESHOLD) -> None:
    gc.set_threshold(threshold)
    atexit.register(gc.freeze)
