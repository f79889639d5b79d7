"""One prompt on one case, for the optimiser: right or wrong, what it cost, and what was wrong with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableLambda

from switchboard.errors import SwitchboardError
from switchboard.evals import (
    Case,
    Score,
    Scorer,
    Variant,
    correct,
    routing,
    run_case,
    safe_tools,
    tool_calling,
)
from switchboard.evals.optimising.journal import Outcome
from switchboard.evals.scorers.scoring import score_run
from switchboard.models.failures import explain
from switchboard.scoreboard.facts import effects, facts
from switchboard.scoreboard.staging import play
from switchboard.scoreboard.systems import ALONE, build_alone, build_support
from switchboard.support.designs.roster import desks_of
from switchboard.support.designs.supervisor import first_handoffs
from switchboard.support.designs.worked_examples import EXAMPLE
from switchboard.tracing import Run
from switchboard.tracing.purpose import evaluating

PATIENCE = 10  # cases after which a prompt that no call has held is taken to be unused


def scorers_for(agent: str) -> list[Scorer]:
    """A case is right when all of these that apply to it pass."""
    if agent in ALONE:
        return [correct] if agent == "model" else [correct, tool_calling]
    return [facts, routing, effects, tool_calling, safe_tools]


def judges_of(agent: str, case: Case) -> list[Scorer]:
    """The scorers that this case gives something to judge."""
    said: dict[Scorer, object] = {
        correct: case.answers or case.must_contain or case.must_not_contain,
        facts: case.answers or {"facts", "declines", "must_not_say"} & set(case.metadata),
        routing: case.expected_workers is not None,
        effects: "effects" in case.metadata,
        tool_calling: case.expected_tools is not None,
        safe_tools: case.forbidden_tools,
    }
    return [scorer for scorer in scorers_for(agent) if case.question and said[scorer]]


class CallWatcher(BaseCallbackHandler):
    def __init__(self, prompt: str) -> None:
        self.prompt, self.calls, self.used = prompt, 0, False
        self.failure: BaseException | None = None

    def on_chat_model_start(self, serialized: Any, messages: list[list[BaseMessage]], **kwargs: Any) -> None:
        self.calls += 1
        self.used |= any(self.prompt in message.text for message in messages[0])

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        self.failure = error


class Attempts:
    """Runs a variant's agent with another prompt."""

    def __init__(self, variant: Variant, cases: Sequence[Case], design: str | None) -> None:
        self.variant, self.design, self.tried, self.used = variant, design, 0, False
        # Cases that only name a route need no specialist to run, which saves three calls in four.
        self.routes_only = variant.agent == design == "supervisor" and all(
            judges_of("supervisor", case) == [routing] and not case.history for case in cases
        )
        self.player = lru_cache(maxsize=4)(self._player)

    def __call__(self, prompt: str, case: Case) -> Outcome:
        watcher = CallWatcher(
            EXAMPLE.split(prompt)[0].strip()
        )  # examples may reach the model in another form
        with evaluating():
            run = self.player(prompt)(case, config={"callbacks": [watcher]})
        if watcher.failure:  # a loop is the prompt's fault and scores 0; a model that is down is not
            raise SwitchboardError(
                f"Stopped at case {case.id}, with the work so far kept. {explain(watcher.failure)}"
            )
        self.tried, self.used = self.tried + 1, self.used or watcher.used
        if self.tried >= PATIENCE and not self.used:
            raise SwitchboardError(
                f"None of {self.tried} cases gave {self.variant.agent}'s prompt to a model in the {self.design} "
                "design: use cases that reach that agent, or --design supervisor."
            )
        if self.routes_only:
            return Outcome(run.answer, watcher.calls, *_route_judged(case, run))
        scores = score_run(case, run, judges_of(self.variant.agent, case))
        faults = [_feedback(case, score) for score in scores if score.value < 1]
        return Outcome(run.answer, watcher.calls, float(not faults), "; ".join(dict.fromkeys(faults)))

    def _player(self, prompt: str) -> Callable[..., Run]:
        variant = replace(self.variant, prompt=prompt)
        if variant.agent in ALONE:
            return partial(run_case, build_alone(variant))
        if not self.routes_only:
            return partial(play, build_support(self.design, variant))
        desks = [replace(d, description=variant.descriptions.get(d.name, d.description)) for d in desks_of()]
        choose = RunnableLambda(
            partial(first_handoffs, model=variant.chat_model(), prompt=prompt, desks=desks)
        )
        return lambda case, config: Run(case.question, workers=choose.invoke(case.question, config))


def _feedback(case: Case, score: Score) -> str:
    if score.name == "correct" and not (case.must_contain or case.must_not_contain):
        return f"The right answer is: {case.answers[0]}."  # a small model reads "does not say X" as an order
    return score.reason


def _route_judged(case: Case, run: Run) -> tuple[float, str]:
    score = routing(case, run)
    # The wrong choice is left out, since a small model that reads it writes it into the rule.
    wanted = " and ".join(case.expected_workers or ["nobody"])
    return score.value if score else 0.0, f"Such a message is for {wanted}."
