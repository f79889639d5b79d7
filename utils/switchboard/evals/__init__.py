"""Cases, scorers and experiments for any LangGraph graph."""

from switchboard.evals.case_files import load_cases
from switchboard.evals.cases import Case, dataset_hash, sample
from switchboard.evals.experiments import CaseResult, Experiment
from switchboard.evals.runner import evaluate, run_case
from switchboard.evals.scorers import (
    SIMPLE_SCORERS,
    completeness,
    correct,
    groundedness,
    hallucination,
    retrieved,
    routing,
    tool_calling,
)
from switchboard.evals.scores import Score, Scorer, scorer
from switchboard.evals.scoring import score_run
from switchboard.evals.store import list_experiments, load_experiment

__all__ = [
    "SIMPLE_SCORERS",
    "Case",
    "CaseResult",
    "Experiment",
    "Score",
    "Scorer",
    "completeness",
    "correct",
    "dataset_hash",
    "evaluate",
    "groundedness",
    "hallucination",
    "list_experiments",
    "load_cases",
    "load_experiment",
    "retrieved",
    "routing",
    "run_case",
    "sample",
    "score_run",
    "scorer",
    "tool_calling",
]
