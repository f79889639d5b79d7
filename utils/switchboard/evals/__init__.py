"""Cases, scorers, judges, experiments, monitoring and a release gate, for any LangGraph graph."""

from switchboard.evals.baselines import review_failure, set_baseline
from switchboard.evals.calibration import Calibration, calibrate, calibration_table
from switchboard.evals.case_files import load_cases
from switchboard.evals.cases import Case, dataset_hash, sample
from switchboard.evals.causes import Insight, insights
from switchboard.evals.comparison import Comparison, compare
from switchboard.evals.conversations import run_case
from switchboard.evals.experiments import CaseResult, Experiment
from switchboard.evals.health import budget, reliability
from switchboard.evals.judges import Ruling, judged, model_judge, supported, word_overlap
from switchboard.evals.monitoring import Dashboard, dashboard
from switchboard.evals.release import Gate, gate
from switchboard.evals.reports import result_rows, write_csv, write_html
from switchboard.evals.reviews import case_from, save_case, save_review
from switchboard.evals.runner import evaluate
from switchboard.evals.scorers import (
    SIMPLE_SCORERS,
    completeness,
    correct,
    groundedness,
    hallucination,
    retrieved,
    routing,
    tone,
    tool_calling,
)
from switchboard.evals.scores import Score, Scorer, scorer
from switchboard.evals.scoring import score_run
from switchboard.evals.store import list_experiments, load_experiment
from switchboard.evals.trajectories import safe_tools, tool_arguments, trajectory
from switchboard.evals.variants import Variant, list_variants, load_variant, save_variant

__all__ = [
    "SIMPLE_SCORERS",
    "Calibration",
    "Case",
    "CaseResult",
    "Comparison",
    "Dashboard",
    "Experiment",
    "Gate",
    "Insight",
    "Ruling",
    "Score",
    "Scorer",
    "Variant",
    "budget",
    "calibrate",
    "calibration_table",
    "case_from",
    "compare",
    "completeness",
    "correct",
    "dashboard",
    "dataset_hash",
    "evaluate",
    "gate",
    "groundedness",
    "hallucination",
    "insights",
    "judged",
    "list_experiments",
    "list_variants",
    "load_cases",
    "load_experiment",
    "load_variant",
    "model_judge",
    "reliability",
    "result_rows",
    "retrieved",
    "review_failure",
    "routing",
    "run_case",
    "safe_tools",
    "sample",
    "save_case",
    "save_review",
    "save_variant",
    "score_run",
    "scorer",
    "set_baseline",
    "supported",
    "tone",
    "tool_arguments",
    "tool_calling",
    "trajectory",
    "word_overlap",
    "write_csv",
    "write_html",
]
