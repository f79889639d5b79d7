import pytest
from langchain_core.messages import AIMessage
from switchboard.evals import (
    Case,
    budget,
    evaluate,
    reliability,
    routing,
    run_case,
    safe_tools,
    tone,
    tool_arguments,
    tool_calling,
    trajectory,
)
from switchboard.evals.text import affirms
from switchboard.models import calls, scripted
from switchboard.tracing import Run, Span, trace
from traced import agent, supervised


def calling(*names, **fields):
    return Run(answer="Done.", tool_calls=[{"name": name, "args": {}} for name in names], **fields)


def test_a_hidden_call_is_still_seen_and_a_handoff_is_no_call():
    run = trace(supervised("last_message"), "Why?")
    shown = [call["name"] for m in run.state["messages"] if isinstance(m, AIMessage) for call in m.tool_calls]
    assert "get_bill" not in shown
    case = Case("1", "Why?", expected_tools=["get_bill"], forbidden_tools=["get_bill"])
    assert safe_tools(case, run).value == 0
    assert trajectory()(case, run).value == 1


def test_a_forbidden_call_in_an_earlier_turn_counts():
    case = Case("1", "Thanks", history=["Hello"], forbidden_tools=["get_bill"])
    run = run_case(agent(calls("get_bill", month="May"), "One.", "Two."), case)
    assert (run.tool_calls, safe_tools(case, run).value) == ([], 0)


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("No duplicate charge, go away", "duplicate charge", False),
        ("You weren't charged $45.", "$45", False),
        ("It has not been unlocked.", "unlocked", False),
        ("No internet because of an outage.", "outage", True),
        ("It is not $40. It is $45.50.", "$45.50", True),
        ("There is no bill for June.", "no bill", True),
    ],
)
def test_a_denied_fact_is_not_stated(text, phrase, expected):
    assert affirms(text, phrase) == expected


def test_visits_are_counted():
    spans = [Span("transfer_to_billing", "tool", handoff=True), Span("billing", "agent")] * 9
    score = reliability(Case("1", "?"), Run(answer="Done.", workers=["billing"], spans=spans))
    assert (score.value, score.reason) == (0, "a loop: visited billing 9 times")


@pytest.mark.parametrize(
    ("called", "passes", "reason"),
    [
        ("ab", "strict unordered subset superset", "as expected"),
        ("ba", "unordered subset superset", "another order: called b → a, expected a → b"),
        ("a", "subset", "missing b"),
        ("", "subset", "missing a, b"),
        ("abb", "superset", "extra b"),
        ("ac", "", "missing b; extra c"),
    ],
)
def test_every_mode_shows_the_difference(called, passes, reason):
    case = Case("1", "?", expected_tools=["a", "b"])
    scores = {
        mode: trajectory(mode)(case, calling(*called))
        for mode in ("strict", "unordered", "subset", "superset")
    }
    assert [mode for mode, score in scores.items() if score.value] == passes.split()
    assert all(reason in score.reason for score in scores.values())


@pytest.mark.parametrize(
    ("args", "value"), [({"amount": 45.0, "note": "x"}, 1), ({"amount": 54}, 0), ({}, 0)]
)
def test_only_the_named_arguments_matter(args, value):
    case = Case("1", "?", expected_args={"refund": {"amount": 45}})
    assert tool_arguments(case, Run(tool_calls=[{"name": "refund", "args": args}])).value == value


def test_reliability_tells_a_retry_from_an_error_and_an_unfinished_run():
    case, failed, fine = Case("1", "?"), Span("read", "tool", error="down"), Span("read", "tool")
    assert reliability(case, Run(spans=[failed, fine])).value == 1
    assert reliability(case, Run(spans=[failed])).reason == "read failed: down"
    assert "unfinished" in reliability(case, Run(status="waiting_for_approval")).reason
    acting = Case("2", "?", metadata={"effects": ["refund CH-1 $5"]})
    assert reliability(acting, Run(status="waiting_for_approval")).value == 1
    assert "3 times" in reliability(case, calling("a", "a", "a")).reason


def test_an_unknown_cost_is_not_within_budget():
    case, within = Case("1", "?"), budget(model_calls=2, cost=0.01)
    assert [within(case, run).value for run in (Run(model_calls=2), Run(model_calls=3), Run(cost=None))] == [
        1,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("answer", "value"),
    [("Your TV is 5 GB, OK.", 1), ("Go away.", 0), ("PAY YOUR BILL NOW", 0), ("<tool_call>[", 0)],
)
def test_tone(answer, value):
    assert tone(Case("1", "?"), Run(answer=answer)).value == value


def test_a_model_plays_the_customer_until_it_is_done():
    customer = scripted("And in May?", "DONE")
    run = run_case(
        agent("It is $5.", "It was $4."), Case("1", "My bill?", goal="learn May's"), customer=customer
    )
    assert [(turn.question, turn.answer) for turn in run.turns] == [
        ("My bill?", "It is $5."),
        ("And in May?", "It was $4."),
    ]
    assert customer.requests[1][-1].type == "human"


def test_retries_are_saved_with_the_case():
    graph = agent(calls("get_bill"), calls("get_bill", month="May"), "Done.")
    assert evaluate(graph, [Case("1", "?")], [reliability]).runs[0].retries == 1


@pytest.mark.parametrize("typed", ["Change_Plan", "change plan", "change_plan.", "\uff43hange-plan"])
def test_a_name_counts_however_it_was_typed(typed):
    names = {"expected_tools": [typed], "forbidden_tools": [typed], "expected_workers": [typed]}
    case = Case("1", "?", expected_args={typed: {}}, **names)
    scorers = [safe_tools, tool_calling, tool_arguments, trajectory(), routing]
    for name, values in [("change_plan", [0, 1, 1, 1, 1]), ("change_plans", [1, 0, 0, 0, 0])]:
        assert [score(case, calling(name, workers=[name])).value for score in scorers] == values
