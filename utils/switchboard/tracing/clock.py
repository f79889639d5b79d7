"""Puts a run's spans on the clock it would have had if every replayed model call had been live."""

from bisect import bisect_right
from collections.abc import Callable

from switchboard.tracing.runs import Span


def retime(spans: list[Span]) -> None:
    """Change wall-clock times to seconds since the run began. Parents must come before their children.

    The time spent replaying is cut out, and each call's recorded duration is put in where its replay ended.
    Calls made in parallel therefore follow one another, as they do on the local engine.
    """
    if not spans:
        return
    by_id = {span.id: span for span in spans}
    replays = sorted((span for span in spans if span.source == "recorded"), key=lambda span: span.end)
    warp = _warp(replays)
    stretched = {span.id for span in replays}
    for span in reversed(spans):
        if span.id in stretched and span.parent:
            stretched.add(span.parent)

    origin = warp(spans[0].start)
    shifts: dict[str | None, float] = {}
    for span in spans:
        if span.id in stretched:
            start, end = warp(span.start), warp(span.end)
        else:
            # No replay below it: it moves in one piece, so a quick tool beside a slow call stays quick.
            shifts[span.id] = shifts.get(span.parent, warp(span.start) - span.start)
            start, end = span.start + shifts[span.id], span.end + shifts[span.id]
        span.seconds = end - start if span.stamped_seconds is None else span.stamped_seconds
        span.start = max(0.0, end - span.seconds - origin)
    for span in reversed(spans):
        if parent := by_id.get(span.parent or ""):
            parent.seconds = max(parent.seconds, span.end - parent.start)


def _warp(replays: list[Span]) -> Callable[[float], float]:
    ends = [span.end for span in replays]
    starts = [span.start for span in replays]
    added = [0.0]
    for index, span in enumerate(replays):
        if index:
            starts[index] = max(starts[index], ends[index - 1])  # overlapping replays are cut out once
        added.append(added[-1] + (span.stamped_seconds or 0.0) - (ends[index] - starts[index]))

    def warp(moment: float) -> float:
        done = bisect_right(ends, moment)
        return (min(moment, starts[done]) if done < len(starts) else moment) + added[done]

    return warp
