import json

import pytest
from switchboard.cli.main import main
from switchboard.errors import SwitchboardError
from switchboard.evals import Case, Ruling, calibrate, evaluate, judged, model_judge, supported, word_overlap
from switchboard.models import scripted
from switchboard.tracing import Run

BILL = (
    "Your March bill is $70, due on 21 March. That is $10 more than February. It includes $10 for the late fee, "
    "because February's bill was paid late, on 27 February. Autopay is off."
)


def reply(answer, grounded=None, context=BILL):
    return Case(answer, "", context=context, answer=answer, grounded=grounded)


@pytest.mark.parametrize(
    "answer",
    [
        "Your March bill is $75, due on 21 March.",
        "Your March bill is $10, due on 21 March.",
        "Your March bill is $70, due on 27 March.",
        "Your March bill is $70, due on 21 February.",
        "Your March bill is $70. That is $10 less than February.",
        "Your March bill is $70, due on 21 March. It does not include the late fee.",
        "Your March bill is $70, due on 21 March. Autopay is on.",
    ],
)
def test_the_default_judge_catches_what_word_overlap_passes(answer):
    assert (word_overlap(reply(answer)).passed, supported(reply(answer)).passed) == (True, False)


@pytest.mark.parametrize(
    "answer",
    [
        BILL,
        "Your bill for March is $70.00, and it is due on March 21st.",
        "There is a $10 late fee. Autopay is off.",
    ],
)
def test_the_default_judge_passes_true_answers(answer):
    assert supported(reply(answer)).passed


def test_calibration_figures():
    cases = [
        reply(f"{verdict} {n}", label)
        for n, (verdict, label) in enumerate(
            [("pass", True)] * 3 + [("fail", True)] + [("fail", False), ("pass", False)]
        )
    ]
    found = calibrate(lambda case: Ruling(case.answer.startswith("pass"), ""), cases)
    assert found.confusion().to_numpy().tolist() == [[3, 1], [1, 1]]
    assert (found.balanced_accuracy.value, found.kappa) == pytest.approx((0.625, 0.25))
    assert calibrate(lambda case: Ruling(bool(case.grounded), ""), cases).balanced_accuracy.value == 0.5


def test_a_judge_that_fails_is_counted_and_never_passes():
    judge = model_judge(model=scripted("Perhaps."))
    found = calibrate(judge, [reply("a", True), reply("b", False)])
    assert (found.balanced_accuracy.value, len(found.errors)) == (0, 2)
    experiment = evaluate(lambda case: Run(answer="a", evidence=["a"]), [Case("1", "?")], [judged(judge)])
    assert (experiment.values("model_judge"), experiment.scorer_errors) == ([], 1)


def test_labels_of_one_kind_are_refused():
    with pytest.raises(SwitchboardError, match="both good and bad"):
        calibrate(word_overlap, [reply("a", True)])


def test_the_command_reports_the_baseline_beside_the_judge(capsys):
    assert main(["eval", "judge", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["n"] == 24
    assert found["balanced_accuracy"] > found["baseline"]["balanced_accuracy"]


def test_kappa_is_scikit_learns():
    from sklearn.metrics import cohen_kappa_score

    labels, passed = [True] * 7 + [False] * 3, [n % 3 > 0 for n in range(10)]
    cases = [reply(str(n), label) for n, label in enumerate(labels)]
    found = calibrate(lambda case: Ruling(passed[int(case.answer)], ""), cases)
    assert found.kappa == pytest.approx(cohen_kappa_score(labels, passed))
