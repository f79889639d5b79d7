"""Switchboard: the package behind the course. Each lesson imports from here what earlier ones taught."""

import sys

from switchboard import housekeeping, released

released.install()
if "ipykernel" in sys.modules:
    housekeeping.collect_less(housekeeping.KERNEL_THRESHOLD)
