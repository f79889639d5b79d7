"""Scores on spans."""

import math
from collections.abc import Sequence
from numbers import Real

from switchboard.errors import SwitchboardError
from switchboard.tracing import export, store
from switchboard.tracing.redaction import hide_secrets
from switchboard.tracing.runs import Run, Span, SpanScore
from switchboard.tracing.vendors import destinations


def attach_score(
    run: Run, name: str, value: float | None, reason: str = "", span: Span | str | None = None
) -> SpanScore:
    """Put a score on a span, the run's root by default; store it, and export it if export is on.

    A second score of the same name on the same span replaces the first, so a cell can be run twice.
    """
    score = checked_score(run, name, value, reason, span)
    attach_scores(run, [score])
    return score


def attach_scores(run: Run, scores: Sequence[SpanScore]) -> None:
    """Several in one write, since each write waits for the disk."""
    places = destinations()
    store.save_score(run.id, *scores)
    for score in scores:
        others = [old for old in run.scores if (old.name, old.span) != (score.name, score.span)]
        run.scores[:] = [*others, score]
        export.send_score(run, score, places)


def checked_score(
    run: Run, name: str, value: float | None, reason: str = "", span: Span | str | None = None
) -> SpanScore:
    if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
        raise SwitchboardError(f"The score {name!r} is {value!r}: give a number, or None if it is undecided.")
    ids = [candidate.id for candidate in run.spans]
    target = span.id if isinstance(span, Span) else span
    if target is not None and target not in ids:
        raise SwitchboardError("That span is not part of this run: choose one from `run.spans`.")
    target = target or next(iter(ids), "")
    return SpanScore(name, None if value is None else float(value), hide_secrets(reason), target)
