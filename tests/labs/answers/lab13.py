from itertools import combinations
from statistics import mean

from switchboard.evals import Case, Score


def swapped(case, run):
    called = {call["name"] for call in run.tool_calls}
    return set(case.expected_tools) - called, called - set(case.expected_tools)


def case(fact, **fields):
    return Case("1", "?", expected_workers=["billing"], metadata={"facts": [fact]}, **fields)


WRONG = [
    ("tool_faults", swapped, "calls to ['bill', 'refund']"),
    (
        "no_ping_pong",
        lambda case, run: Score("n", max(map(run.visits.count, run.visits)) <= 2),
        "'plans', 'billing'",
    ),
    ("late_fee", case("late fee"), "request_refund is called"),
    ("late_fee", case("$10", forbidden_tools=["request_refund"]), "an extra $10"),
    ("late_fee", case("roaming"), "A good run"),
    ("pass_k", lambda results, k: mean(mean(map(int, tries)) ** k for tries in results), "0.444"),
]
ALSO_RIGHT = [
    ("late_fee", case("late", expected_tools=["bill_summary"])),
    ("pass_k", lambda results, k: mean(mean(int(all(c)) for c in combinations(t, k)) for t in results)),
]
