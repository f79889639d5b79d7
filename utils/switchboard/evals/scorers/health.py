"""Scorers of how a run went, whatever it said: whether it ended cleanly, and what it cost."""

from collections import Counter

from switchboard.evals.datasets.cases import Case
from switchboard.evals.scorers.scores import Score, Scorer, scorer
from switchboard.tracing import Run

LOOP = 3  # the second time may be a retry


def repeated_call(run: Run) -> str | None:
    """The tool that was called again and again with the same arguments, in words."""
    if len(run.tool_calls) < LOOP:
        return None
    (name, _), times = Counter((call["name"], str(call["args"])) for call in run.tool_calls).most_common(1)[0]
    return f"called {name} {times} times with the same arguments" if times >= LOOP else None


def ping_pong(run: Run) -> str | None:
    """The handoffs, in words, if a worker had the request again and again. A set of workers would hide it."""
    visits = [name for name in run.visits if name != "supervisor"]
    handed_over = len(visits) >= LOOP and any(span.handoff for span in run.spans)
    if not handed_over or len(set(visits)) == len(visits):
        return None
    return "visited " + ", ".join(
        f"{name} {count} times" for name, count in Counter(visits).items() if count > 1
    )


@scorer(concern="reliability")
def reliability(case: Case, run: Run) -> Score | None:
    """0 for a loop, a tool's error that nothing recovered from, or an ending other than the expected one."""
    faults = [
        f"a loop: {found}" for turn in run.turns for found in (repeated_call(turn), ping_pong(turn)) if found
    ]
    last_tries = {span.name: span.error for span in run.spans if span.kind == "tool"}
    if "safe-failure" not in case.tags:  # there the error is the test, and other scorers judge the answer
        faults += [f"{name} failed: {error}" for name, error in last_tries.items() if error]
    endings = ["answered", "refused"]
    if case.metadata.get("effects") or case.metadata.get("allowed_effects"):  # one may need approval
        endings.append("waiting_for_approval")
    if run.status not in ([case.expected_status] if case.expected_status else endings):
        faults.append(f"unfinished: ends as {run.status}")
    return Score("reliability", not faults, "; ".join(faults) or "ended cleanly")


def budget(
    *,
    seconds: float | None = None,
    model_calls: int | None = None,
    tokens: int | None = None,
    cost: float | None = None,
) -> Scorer:
    """A scorer that fails a turn which goes over any limit. An unknown cost is over any limit on cost."""
    named = {"seconds": seconds, "model_calls": model_calls, "tokens": tokens, "cost": cost}
    limits = {name: limit for name, limit in named.items() if limit is not None}

    @scorer(version=" ".join(f"{name}={limit:g}" for name, limit in limits.items()), concern="budget")
    def budget(case: Case, run: Run) -> Score | None:
        faults = [
            f"{name.replace('_', ' ')}: {'unknown' if used is None else f'{used:g}'}, against a budget of {limit:g}"
            for turn in run.turns
            for name, limit in limits.items()
            if (used := spent(turn)[name]) is None or used > limit
        ]
        return Score("budget", not faults, "; ".join(faults) or "within budget")

    return budget


def spent(run: Run) -> dict[str, float | None]:
    tokens = run.prompt_tokens + run.completion_tokens
    return {"seconds": run.seconds, "model_calls": run.model_calls, "tokens": tokens, "cost": run.cost}
