"""Cases, scorers and experiments for any LangGraph graph."""

from switchboard.evals.case_files import load_cases
from switchboard.evals.cases import Case, dataset_hash, sample
from switchboard.evals.scores import Score, Scorer, scorer

__all__ = ["Case", "Score", "Scorer", "dataset_hash", "load_cases", "sample", "scorer"]
