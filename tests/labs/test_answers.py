"""Every check rejects a plausible wrong answer with useful words, and accepts other right ones."""

from importlib import import_module

import pytest
from switchboard import settings
from switchboard.course import lab

LABS = sorted(path.stem for path in (settings.course_dir() / "solutions").glob("*.ipynb"))


def answers(name):
    return import_module(f"labs.answers.lab{name[:2]}")


@pytest.mark.parametrize("name", LABS)
def test_every_exercise_has_a_wrong_answer_to_reject(name):
    assert {exercise for exercise, _, _ in answers(name).WRONG} == set(lab(name).exercises)


@pytest.mark.parametrize("name", LABS)
def test_wrong_answers_are_rejected_with_a_reason(name):
    for exercise, answer, words in answers(name).WRONG:
        verdict = lab(name).judge(answer, exercise)
        assert verdict.status == "failed", (exercise, answer, str(verdict))
        assert words in verdict.message, (exercise, answer)


@pytest.mark.parametrize("name", LABS)
def test_other_right_answers_pass(name):
    assert answers(name).ALSO_RIGHT
    for exercise, answer in answers(name).ALSO_RIGHT:
        verdict = lab(name).judge(answer, exercise)
        assert verdict.status == "passed", (exercise, answer, str(verdict))
