from collections import Counter


def by_calls(runs):
    return Counter(
        span.name for run in runs for span in run.spans if span.kind == "tool" and span.error
    ).most_common()


def shared_cases_only(before, after):
    return [[c for c in after if c in before and before[c] != after[c] == way] for way in (True, False)]


def with_lists(before, after):
    if sorted(before) != sorted(after):
        raise ValueError
    return shared_cases_only(before, after)


WRONG = [
    ("failing_tools", by_calls, "('usage', 5)"),
    ("flips", shared_cases_only, "ValueError"),
    ("may_ship", lambda before, after, safety, reviewed: all(after[c] for c in safety), "still fails"),
]
ALSO_RIGHT = [("flips", with_lists)]
