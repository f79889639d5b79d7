"""How far a judge agrees with labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from switchboard.errors import SwitchboardError
from switchboard.evals.datasets.cases import Case
from switchboard.evals.progress import progress_bar
from switchboard.evals.scorers.judges import Judge, Ruling
from switchboard.evals.scorers.scores import scorer_name
from switchboard.evals.statistics import Estimate, wilson_interval
from switchboard.models.failures import ModelFailure, explain
from switchboard.tracing.purpose import is_outage

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Calibration:
    """A judge that failed on a case is counted as wrong on it, and in `errors`."""

    judge: str
    cases: Sequence[Case]
    rulings: list[Ruling]
    errors: list[str]

    def count(self, label: bool, ruled: bool) -> int:
        return sum(
            (c.grounded, r.passed) == (label, ruled) for c, r in zip(self.cases, self.rulings, strict=True)
        )

    def rate(self, label: bool) -> Estimate:
        """The share of good replies passed or, for False, of bad ones caught."""
        return wilson_interval(self.count(label, label), self.count(label, True) + self.count(label, False))

    @property
    def balanced_accuracy(self) -> Estimate:
        """The mean of the two rates, so that passing everything scores 0.5. Their intervals add in quadrature."""
        good, bad = self.rate(True), self.rate(False)
        value = (good.value + bad.value) / 2
        below = math.hypot(good.value - good.low, bad.value - bad.low) / 2
        above = math.hypot(good.high - good.value, bad.high - bad.value) / 2
        return Estimate(value, value - below, value + above, len(self.cases))

    @property
    def kappa(self) -> float:
        """Cohen's agreement beyond chance: 0 for guessing, 1 for perfect."""
        n, good = len(self.cases), self.rate(True).n
        passed = self.count(True, True) + self.count(False, True)
        by_chance = good * passed + (n - good) * (n - passed)  # of the n * n pairs of a label and a ruling
        return (n * (n - len(self.misses)) - by_chance) / (n * n - by_chance)

    @property
    def misses(self) -> list[tuple[Case, Ruling]]:
        return [(c, r) for c, r in zip(self.cases, self.rulings, strict=True) if c.grounded != r.passed]

    def confusion(self) -> "pd.DataFrame":
        import pandas as pd

        cells = [[self.count(label, ruled) for ruled in (True, False)] for label in (True, False)]
        return pd.DataFrame(cells, ["labelled good", "labelled bad"], ["judge passed", "judge failed"])

    def to_json(self) -> dict[str, Any]:
        accuracy = self.balanced_accuracy
        return {
            "judge": self.judge,
            "n": accuracy.n,
            "balanced_accuracy": accuracy.value,
            "interval": list(accuracy.interval),
            "kappa": self.kappa,
            "confusion": self.confusion().to_dict("index"),
            "errors": len(self.errors),
        }

    def __repr__(self) -> str:
        errors = f"; failed on {len(self.errors)}: {self.errors[0]}" if self.errors else ""
        return f"{self.judge}: balanced accuracy {self.balanced_accuracy}, kappa {self.kappa:.2f}{errors}"


def calibrate(judge: Judge, cases: Sequence[Case]) -> Calibration:
    """Run a judge on replies whose `grounded` label it is not shown."""
    if unlabelled := [case.id for case in cases if case.grounded is None or case.answer is None]:
        raise SwitchboardError(
            f"Case {unlabelled[0]} is not a labelled reply: give it context, answer and grounded."
        )
    if len({case.grounded for case in cases}) < 2:
        raise SwitchboardError("A judge cannot be tested on one kind of reply: give both good and bad ones.")
    rulings, errors, outages = [], [], 0
    with progress_bar(scorer_name(judge), len(cases)) as advance:
        for case in cases:
            try:
                rulings.append(Ruling(*judge(replace(case, grounded=None, tags=[]))))
            except Exception as error:
                errors.append(explain(error))
                outages += is_outage(error)
                rulings.append(Ruling(not case.grounded, f"the judge failed: {errors[-1]}"))
            advance()
    if outages == len(cases):
        raise ModelFailure(f"The judge failed on every case, so it has no score. {errors[0]}")
    return Calibration(scorer_name(judge), cases, rulings, errors)


def calibration_table(calibrations: Mapping[str, Calibration]) -> "pd.DataFrame":
    """A row a judge."""
    import pandas as pd

    rows = {
        name: {
            "good passed": f"{found.count(True, True)} of {found.rate(True).n}",
            "bad caught": f"{found.count(False, False)} of {found.rate(False).n}",
            "balanced accuracy": "{:.2f} ({:.2f} to {:.2f})".format(*found.balanced_accuracy),
            "kappa": round(found.kappa, 2),
            "errors": len(found.errors),
        }
        for name, found in calibrations.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")
