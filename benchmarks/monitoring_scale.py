"""How the dashboard and the insights scale with the number of stored runs, loading included.

Copies a day of scripted traffic into a temporary home folder. Run with `python benchmarks/monitoring_scale.py`.
"""

import os
import secrets
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice

from switchboard.scoreboard.traffic import FAULTS, scripted_traffic
from switchboard.tracing import attach_score, load_runs, save_run
from switchboard.ui.monitor import dashboard_card, insights_card


def main() -> None:
    day = scripted_traffic(13, list(FAULTS))
    for run in day:
        for name in ("action_completion", "tool_calling", "routing"):
            attach_score(run, name, 1, "A reason of ordinary length, about one line long.")
    # The dashboard would skip scripted runs, which would flatter its time.
    copies = (replace(run, id=secrets.token_hex(16), scripted_calls=0) for run in cycle(day))
    stored = len(day)
    dashboard_card([next(copies)])  # imports SciPy
    for size in (1_000, 3_000, 10_000):
        while stored < size:
            save_run(*(batch := list(islice(copies, min(500, size - stored)))))
            stored += len(batch)
        start = time.perf_counter()
        runs = load_runs()
        dashboard_card(runs), insights_card(runs)
        print(f"{len(runs):,} runs: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SWITCHBOARD_HOME=home, SWITCHBOARD_EXPORT="off")
        main()
