"""Score a support system end to end. Each case runs on a throwaway copy of the records."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import Runnable

from switchboard import settings
from switchboard.evals import Case, Experiment, evaluate, load_cases, run_case
from switchboard.evals.scorers import hallucination, routing
from switchboard.scoreboard.facts import effects_on, facts
from switchboard.support import Context, build_design
from switchboard.support.context import DEMO_CUSTOMER
from switchboard.tracing import Run

if TYPE_CHECKING:
    import pandas as pd


def team_cases(tag: str | None = None) -> list[Case]:
    """The fixed suite, or the cases with one tag. The lessons run those tagged "lesson"."""
    cases = load_cases(settings.data_dir() / "cases" / "team.jsonl")
    return [case for case in cases if tag is None or tag in case.tags]


def evaluate_team(
    design: str | Runnable[Any, Any],
    cases: Sequence[Case] | None = None,
    name: str | None = None,
    *,
    resume: bool = False,
) -> Experiment:
    """Run one of the four designs, or any graph that takes a `Context`, and save the experiment."""
    graph = build_design(design) if isinstance(design, str) else design

    def play(case: Case) -> Run:
        context = Context(case.metadata.get("customer") or DEMO_CUSTOMER)
        run = run_case(graph, case, context=context)
        run.state["effects"] = effects_on(context)
        return run

    name = name or (design if isinstance(design, str) else "support")
    cases = team_cases() if cases is None else cases
    return evaluate(play, cases, [facts, routing, hallucination], name, resume=resume)


def scoreboard(experiments: Mapping[str, Experiment]) -> "pd.DataFrame":
    """A row a system: how many cases it got right, and what a case cost on average."""
    import pandas as pd

    def row(experiment: Experiment) -> dict[str, Any]:
        runs, right = experiment.runs, experiment.scores.get("facts")
        counts = {
            label: f"{sum(values):.0f} of {len(values)}"
            for label, score in [("facts right", "facts"), ("routed right", "routing")]
            if (values := experiment.values(score))
        }
        return {
            **counts,
            "facts, 95% interval": f"{right.low:.0%} to {right.high:.0%}" if right else "",
            "model calls": round(sum(run.model_calls for run in runs) / len(runs), 1),
            "prompt tokens": round(sum(run.prompt_tokens for run in runs) / len(runs)),
            "model seconds": round(sum(run.model_seconds for run in runs) / len(runs), 1),
        }

    return pd.DataFrame.from_dict({name: row(found) for name, found in experiments.items()}, orient="index")
