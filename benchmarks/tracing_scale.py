"""How tracing scales: the cost of tracing a run, loading many runs, and redacting long text.

Uses the scripted model and a temporary home folder. Run with `python benchmarks/tracing_scale.py`.
"""

import os
import secrets
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph_supervisor import create_supervisor
from switchboard.models import calls, scripted
from switchboard.tracing import attach_score, load_runs, redact, save_run, trace
from switchboard.tracing.store import store_path


@tool
def get_bill(month: str) -> str:
    """Read a bill."""
    return f"{month}: $80.00, of which $15.00 is a late fee. " * 5


def team() -> Any:
    billing = create_agent(
        scripted(calls("get_bill", month="May"), "A late fee."), [get_bill], name="billing"
    )
    return create_supervisor([billing], model=scripted(calls("transfer_to_billing"), "A late fee.")).compile()


def seconds(work: Callable[[], object]) -> float:
    """Processor time, which other programs on the machine disturb less than they do the clock."""
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    plain = min(seconds(partial(team().invoke, {"messages": ["Why?"]})) for _ in range(5))
    traced = min(seconds(partial(trace, team(), "Why?")) for _ in range(5))
    print(f"tracing and storing a supervisor's run adds {(traced - plain) * 1000:.0f} ms")

    run = trace(team(), "Why?")
    for name in ("completeness", "groundedness", "hallucination", "tool_calling"):
        attach_score(run, name, 1, "A reason of ordinary length, about one line long.")
    for size in (1_000, 10_000):
        missing = size - len(load_runs())
        for start in range(0, missing, 500):
            save_run(*(replace(run, id=secrets.token_hex(16)) for _ in range(min(500, missing - start))))
        megabytes = store_path().stat().st_size / 1e6
        print(
            f"load {size:,} runs of {len(run.spans)} spans: {seconds(load_runs):.2f} s ({megabytes:.0f} MB)"
        )

    for size in (100_000, 1_000_000):
        texts = [unit * (size // len(unit)) + "@" for unit in ("a", "1", "1 ", "a@", "a.", "+1(", "sk-")]
        print(f"redact {size:,} awkward characters: {max(seconds(partial(redact, t)) for t in texts):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SWITCHBOARD_HOME=home, SWITCHBOARD_EXPORT="off")
        main()
