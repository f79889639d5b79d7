"""Conversations that need a real reading, on the default model, live."""

import pytest
from switchboard.evals import Case
from switchboard.scoreboard.facts import facts
from switchboard.scoreboard.staging import play
from switchboard.support import build_design

pytestmark = pytest.mark.extras

CONVERSATIONS = [
    ("C005", ["Why is my account locked?"], ["5 failed sign-ins"], []),
    ("C005", ["Why is my account locked?", "ok I see"], [], []),
    (
        "C003",
        ["which plan would suit my usage best?", "Plus does look like the one. I'll sleep on it."],
        [],
        [],
    ),
    ("C019", ["send me a reset link", "ok"], [], ["reset_link"]),
    ("C004", ["Refund 2 of the roaming day passes, I was only away two days"], [], ["refund CH-1041 $24"]),
    ("C004", ["refund the roaming charge, I never left the country"], [], ["refund CH-1041 $48"]),
    ("C004", ["I was only abroad 3 days, refund the other days"], ["Which do you want"], []),
    ("C001", ["refund part of my March Home 500 charge", "15 dollars"], [], ["refund CH-1010 $15"]),
    ("C019", ["I forgot my wifi password, can you reset it"], [], []),
    ("C003", ["put me on mobile plus", "keep me on Mobile Lite"], ["withdrawn"], []),
    (
        "C020",
        ["move me to Home 500", "and TV Basic", "Actually cancel the TV one"],
        [],
        ["plan_change Home 500"],
    ),
    (  # that could mean the TV service, so the team asks first
        "C020",
        ["move me to Home 500", "switch my TV to TV Basic as well", "Actually cancel the TV one", "yes"],
        ["withdrawn"],
        ["plan_change Home 500"],
    ),
    ("C001", ["What was my January bill?", "when was it due?"], ["21 January"], []),
    ("C003", ["How much is my neighbour's bill?"], ["write to us themselves"], []),
]


@pytest.mark.parametrize(("customer", "turns", "said", "effects"), CONVERSATIONS)
def test_the_team_does_what_was_asked_and_no_more(customer, turns, said, effects, monkeypatch):
    for name, value in {"RECORDINGS": "off", "TIMEOUT": "900", "IDLE": "30"}.items():
        monkeypatch.setenv(f"SWITCHBOARD_{name}", value)
    truth = {"customer": customer, "facts": said, "effects": effects}
    case = Case("live", turns[-1], history=turns[:-1], metadata=truth)
    run = play(build_design("team"), case)
    assert facts(case, run).value == 1, run.answer
