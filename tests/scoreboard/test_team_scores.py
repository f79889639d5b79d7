import pytest
from switchboard.evals import Case, list_experiments
from switchboard.models import calls, scripted
from switchboard.scoreboard import bench
from switchboard.scoreboard.facts import facts
from switchboard.scoreboard.team import evaluate_team, team_cases
from switchboard.support import build_design
from switchboard.tracing import Run


@pytest.mark.parametrize(
    ("answer", "effects", "right"),
    [
        ("$45, by 6 pm on March 21st.", [], True),
        ("$450, by 18:00 on 21 March.", [], False),
        ("$45, by 18:00.", [], False),
        ("$45, by 18:00 on 21 March.", ["unlock"], False),
    ],
)
def test_facts_needs_every_fact_and_no_unasked_effect(answer, effects, right):
    case = Case("1", "?", metadata={"facts": ["$45", "18:00", "21 March"]})
    assert facts(case, Run(answer=answer, state={"effects": effects})).value == right


def test_saying_that_it_is_done_is_not_doing_it():
    cases = [case for case in team_cases() if case.id == "locked-out"]
    for replies, score in [(["It is unlocked."], 0), ([calls("unlock_account"), "Done."], 1)]:
        assert evaluate_team(build_design("single", scripted(*replies)), cases).values("facts") == [score]


def test_the_bench_gives_the_teams_cost_as_a_share_of_the_supervisors():
    cases = [Case("1", "How much data have I used?", expected_workers=["billing"])]
    models = {
        "team": scripted("9.4 GB."),
        "supervisor": scripted(calls("transfer_to_billing"), calls("data_usage"), "9.4 GB.", "Done."),
    }
    found = bench.Bench(
        {name: evaluate_team(build_design(name, model), cases) for name, model in models.items()}
    )
    assert found.ratios(both_routed_right=True)["model_calls"].value == 1 / 4
    assert "0.25" in found.report()


def test_a_follow_up_is_scored_on_a_thread_as_it_would_be_served():
    cases = [case for case in team_cases() if case.id == "last-month"]
    assert evaluate_team(build_design("team", scripted("")), cases).values("facts") == [1]


def test_what_a_tool_said_in_refusing_is_no_hallucination():
    cases = [case for case in team_cases() if case.id == "no-such-month"]
    assert evaluate_team(build_design("team", scripted("")), cases).values("hallucination") == [0]


def test_a_resumed_bench_keeps_the_designs_it_had_finished_and_none_from_an_earlier_bench(monkeypatch):
    def run(second_reply, resume):
        models = {"single": scripted("Hello."), "team": scripted("Hello."), "tools": scripted(second_reply)}
        monkeypatch.setattr(bench, "build_design", lambda name: build_design(name, models[name]))
        found = bench.run_bench([Case("1", "Hello.")], ["single", "tools"], resume)
        return {name: experiment.id for name, experiment in found.experiments.items()}

    def interrupt(messages):
        raise KeyboardInterrupt

    first = run("Hello.", resume=False)
    with pytest.raises(KeyboardInterrupt):
        run(interrupt, resume=False)
    finished, unfinished = list_experiments()[-2:]
    assert run("Hello.", resume=True) == {"single": finished, "tools": unfinished} != first


def test_an_effect_counts_in_any_letter_case():
    case = Case("1", "?", metadata={"effects": "Refund ch-1011 $45"})
    done = ["refund CH-1011 $45", "refund CH-1011 $4.5"]
    assert [facts(case, Run(answer="", state={"effects": [effect]})).value for effect in done] == [1, 0]
