"""Score routing alone: no desk runs, so a thousand messages take seconds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from switchboard.errors import SwitchboardError
from switchboard.evals import Case, load_cases
from switchboard.evals.progress import progress_bar
from switchboard.evals.statistics import Estimate, wilson_interval
from switchboard.evals.text import name_key
from switchboard.support import Context, current_app
from switchboard.support.app import REFUSAL
from switchboard.support.context import Graph
from switchboard.support.routing.router import SURE, Router

BATCH = 200  # messages that the router takes at once
Chooser = Callable[[str], str | list[str] | None]  # from a message to its desk, or desks


@dataclass(frozen=True)
class Guess:
    case: Case
    desks: list[str]
    confidence: float = 1.0

    @property
    def expected(self) -> list[str]:
        return sorted({name_key(desk) for desk in self.case.expected_workers or []})

    @property
    def right(self) -> bool:
        return sorted(self.desks) == self.expected


@dataclass(frozen=True, repr=False)
class RoutingReport:
    guesses: list[Guess]

    @property
    def n(self) -> int:
        return len(self.guesses)

    @property
    def accuracy(self) -> Estimate:
        return wilson_interval(self.n - len(self.misses), self.n)

    @property
    def misses(self) -> list[Guess]:
        return [guess for guess in self.guesses if not guess.right]

    @property
    def too_many(self) -> int:
        """The misses that reached the right desks, and another as well."""
        return sum(set(guess.desks) > set(guess.expected) for guess in self.misses)

    @property
    def wrongly_refused(self) -> float:
        """The share of real customers whom the best guess turns away."""
        real = [guess for guess in self.guesses if guess.expected != [REFUSAL]]
        return sum(guess.desks == [REFUSAL] for guess in real) / len(real) if real else 0.0

    def confusions(self) -> list[tuple[str, str, int]]:
        """What was expected, what was chosen and how often, the commonest mistake first."""
        pairs = Counter((" + ".join(g.expected), " + ".join(sorted(g.desks)) or "none") for g in self.misses)
        return [(*pair, count) for pair, count in pairs.most_common()]

    def when_asking_below(self, threshold: float = SURE) -> tuple[float, float | None]:
        """The share that would get a clarifying question, and the accuracy on the rest."""
        sure = [guess.right for guess in self.guesses if guess.confidence >= threshold]
        return 1 - len(sure) / self.n, sum(sure) / len(sure) if sure else None

    def __repr__(self) -> str:
        value, low, high, n = self.accuracy
        return f"{n - len(self.misses)} of {n} routed right: {value:.0%} ({low:.0%} to {high:.0%})"


def routing_cases() -> list[Case]:
    """The chosen app's messages for the router. Those of the shipped apps are model-labelled and held out."""
    return [case for case in load_cases(current_app().case_file("routing")) if case.expected_workers]


def desks_reached(team: Graph, message: str) -> list[str]:
    """Where the `team` design sends a first message, once its model has read it. No desk runs."""
    asked = {"messages": [("user", message)]}
    updates = team.stream(asked, context=Context(), stream_mode="updates", interrupt_after=["route"])
    routed = next((update["route"] for update in updates if "route" in update), None)
    if routed is None:  # screened out before anything read it
        return [REFUSAL]
    refused = any(answer.response_metadata.get("status") == "refused" for answer in routed["answers"])
    return list(dict.fromkeys(job["desk"] for job in routed["jobs"])) or [REFUSAL] * refused


def evaluate_routing(router: Router | Chooser, cases: Sequence[Case]) -> RoutingReport:
    """Score a router, or any function from a message to a desk.

    A case for one desk is scored on the best guess, and a case for several on the whole route.
    """
    if not cases:
        raise SwitchboardError("There are no cases to route: pass some, such as routing_cases().")
    if unlabelled := [case.id for case in cases if not (case.expected_workers and case.question)]:
        raise SwitchboardError(f"Case {unlabelled[0]} needs a question and expected_workers: add them.")
    guesses, size = [], BATCH if isinstance(router, Router) else 1
    with progress_bar("routing", len(cases), 0) as advance:
        for start in range(0, len(cases), size):
            for guess in _guesses(router, cases[start : start + size]):
                guesses.append(guess)
                advance()
    return RoutingReport(guesses)


def _guesses(router: Router | Chooser, cases: Sequence[Case]) -> Iterator[Guess]:
    if not isinstance(router, Router):
        for case in cases:
            chosen = router(case.question) or []
            yield Guess(case, [chosen] if isinstance(chosen, str) else chosen)
        return
    for case, (desk, confidence) in zip(cases, router.best_guesses([c.question for c in cases]), strict=True):
        if len(case.expected_workers or []) > 1:
            route = router.route(case.question)
            yield Guess(case, route.desks, min(task.confidence for task in route.tasks))
        else:
            yield Guess(case, [desk], confidence)
