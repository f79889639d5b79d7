"""Applying scorers to a run, so that neither a crashed run nor a broken scorer can pass."""

from collections.abc import Sequence
from typing import NamedTuple

from switchboard.evals.datasets.cases import Case
from switchboard.evals.scorers.scores import Score, Scorer, scorer_info, scorer_name
from switchboard.models.failures import explain
from switchboard.tracing import Run
from switchboard.tracing.scores import attach_scores, checked_score


class Mark(NamedTuple):
    score: Score
    raised: bool = False


def score_run(case: Case, run: Run, scorers: Sequence[Scorer]) -> list[Score]:
    """Score one run, attach the scores to its trace, and return those that applied."""
    return [mark.score for mark in mark_run(case, run, scorers) if mark]


def mark_run(case: Case, run: Run, scorers: Sequence[Scorer]) -> list[Mark | None]:
    """As `score_run`, but with an entry for every scorer."""
    marks = [_mark(case, run, scorer) for scorer in scorers]
    earned = []
    for mark in filter(None, marks):
        # The worst value is for the means, which a failure must not raise. The run itself earned no score.
        value = None if mark.raised or run.status == "failed" else mark.score.value
        earned.append(checked_score(run, mark.score.name, value, mark.score.reason))
    if earned:
        attach_scores(run, earned)
    return marks


def _mark(case: Case, run: Run, scorer: Scorer) -> Mark | None:
    worst = scorer_info(scorer).worst
    try:
        score = scorer(case, run)
        if not isinstance(score, Score | None):
            raise TypeError(f"it returned {type(score).__name__}, not Score(name, value, reason) or None")
    except Exception as error:
        return Mark(Score(scorer_name(scorer), worst, f"the scorer failed: {explain(error)}"), raised=True)
    if score is None:
        return None
    if run.status == "failed":  # it called no needless tool and invented nothing, but that is no merit
        return Mark(Score(score.name, worst, f"the run failed: {run.error}"))
    return Mark(score)
