"""Scoring where the team sends a message. The readings are scripted."""

from functools import partial

import pytest
from switchboard.evals import Case
from switchboard.models import scripted
from switchboard.scoreboard.routing import desks_reached, evaluate_routing
from switchboard.support import build_design


def team(*reads):
    return build_design("team", scripted("unused", reads=reads))


@pytest.mark.parametrize(
    ("message", "reading", "desks"),
    [
        ("Please unlock my account", "English: unlock it => unlock", ["account"]),
        ("Please unlock my account", "English: the bill => bill", ["billing"]),
        ("What does Daniel owe?", "English: his bill => other_person", ["refusal"]),
        ("hmm", "English: nothing => unclear", []),
        ("bill " * 5000, "English: the bill => bill", ["refusal"]),
    ],
    ids=["read", "misread", "refused", "unclear", "too-long"],
)
def test_the_reading_decides_and_no_desk_runs(message, reading, desks):
    model = scripted("unused", reads=[reading])
    assert desks_reached(build_design("team", model), message) == desks
    assert len(model.reads.requests) <= 1
    assert not model.requests


def test_a_desk_too_many_is_a_miss_that_is_counted_apart():
    cases = [Case(desk, "Sort it out", expected_workers=[desk]) for desk in ("billing", "plans")]
    both = team("English: the bill => bill\nunlock it => unlock")
    report = evaluate_routing(partial(desks_reached, both), cases)
    assert (report.accuracy.value, report.too_many) == (0, 1)
