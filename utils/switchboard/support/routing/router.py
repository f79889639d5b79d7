"""The learned router: which desks a message is for, and which part of it each should read.

It calls no language model. docs/routing.md explains the thresholds and gives the measurements.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from switchboard.errors import SwitchboardError
from switchboard.models.embeddings import DEFAULT
from switchboard.support.app import REFUSAL, App, current_app
from switchboard.support.routing.classifier import Examples, load_or_train
from switchboard.support.routing.training_data import (
    BACKGROUND,
    FOLLOW_UP,
    described,
    examples_of,
    load_examples,
)

OVERRIDE = "refusal.override"

SURE = 0.5  # below this, the route is a guess
OWN_TASK = 0.7  # a clause must be this clear to become a task of its own
ENOUGH = 20  # examples, with which the router knows a desk better than the model that reads
MAX_CHARACTERS = 10_000
MAX_EXAMPLES = 20_000

# Not before "plus", which ends the name of many a product.
CLAUSE_BREAK = re.compile(r"(?<=[.?!;,])\s+|\n+|\s+(?=(?:and|also|but)\b)", re.IGNORECASE)
LINK = re.compile(r"^(?:(?:and|also|plus|but)\b,?\s*)+", re.IGNORECASE)


@dataclass(frozen=True)
class Task:
    desk: str  # "billing"
    topic: str  # "billing.usage"
    text: str  # this desk's part of the message
    confidence: float


@dataclass(frozen=True)
class Route:
    tasks: list[Task]  # never empty; in order of mention
    sure: bool
    candidates: list[str]  # what to offer when not sure: the likeliest desks, best first
    follows: bool = False  # whether the message leans on the turn before

    @property
    def desks(self) -> list[str]:
        return list(dict.fromkeys(task.desk for task in self.tasks))


class Router:
    def __init__(self, examples: Examples, embeddings: str = "", gists: Examples | None = None) -> None:
        examples = _stripped(examples)
        if odd := [label for label in examples if "." not in label and label not in (FOLLOW_UP, BACKGROUND)]:
            raise SwitchboardError(f"The label {odd[0]!r} names no topic: write it as desk.topic.")
        if len(examples) < 2 or not all(examples.values()):
            raise SwitchboardError("A router needs two labels or more, each with examples: add some.")
        if sum(map(len, examples.values())) > MAX_EXAMPLES:
            raise SwitchboardError(f"There are too many examples: keep {MAX_EXAMPLES:,} at most.")
        self.well_taught = {
            label.partition(".")[0] for label, texts in examples.items() if len(texts) >= ENOUGH
        }
        self.classifier = load_or_train(examples, embeddings or DEFAULT)
        # Several steps of one turn ask about the same message.
        self._labels = lru_cache(maxsize=16)(lambda *texts: self.classifier.probabilities(texts))
        # Loaded when a model has first read a message.
        learned = cache(lambda: load_or_train(gists or {}, embeddings or DEFAULT))
        self._gists = (
            lru_cache(maxsize=16)(lambda gist: learned().probabilities([gist])[0]) if gists else None
        )

    def labels_of(self, gist: str) -> dict[str, float]:
        """For the model's gist of a request, the probability of each label. Empty if no `gists` were given."""
        return self._gists(gist) if self._gists and gist.strip() else {}

    def desks(self, message: str) -> dict[str, float]:
        return _desks(self._labels(_checked(message))[0])

    def best_guess(self, message: str) -> tuple[str, float]:
        return self.best_guesses([message])[0]

    def best_guesses(self, messages: Sequence[str]) -> list[tuple[str, float]]:
        """Many at once take far less time than one by one."""
        found = self.classifier.probabilities([_checked(message) for message in messages])
        return [next(iter(_desks(labels).items())) for labels in found]

    def topic_of(self, desk: str, message: str) -> str:
        """The likeliest of one desk's topics."""
        labels = self._labels(_checked(message))[0]
        return max(
            (label for label in labels if label.startswith(f"{desk}.")), key=labels.__getitem__, default=desk
        )

    def route(self, message: str, previous: Sequence[Task] = ()) -> Route:
        clauses = [
            clause for part in CLAUSE_BREAK.split(_checked(message)) if (clause := LINK.sub("", part)).strip()
        ]
        whole, *parts = self._labels(message, *clauses)
        candidates = list(_desks(whole))[:2]
        override = max(labels.get(OVERRIDE, 0) for labels in [whole, *parts])
        if override >= SURE:
            return Route([Task(REFUSAL, OVERRIDE, message, round(override, 2))], True, [REFUSAL])
        if previous and max(whole, key=whole.__getitem__) == FOLLOW_UP:
            return Route([replace(task, text=message) for task in previous], True, candidates, follows=True)
        tasks = _by_clause(clauses, parts)
        if len(desks := list(dict.fromkeys(task.desk for task in tasks))) > 1:
            return Route(tasks, True, desks)
        task = _task(message, whole)
        # One desk may be asked two things, such as the bill and the data used.
        topics = {t.topic: replace(t, text=message) for t in [*tasks, task] if t.desk == task.desk}
        return Route(list(topics.values()) if len(tasks) > 1 else [task], task.confidence >= SURE, candidates)


def _checked(message: str) -> str:
    if not 0 < len(message.strip()) <= MAX_CHARACTERS:
        raise SwitchboardError(f"The message is empty or too long: write 1 to {MAX_CHARACTERS:,} characters.")
    return message


def _by_clause(clauses: Sequence[str], parts: Sequence[dict[str, float]]) -> list[Task]:
    """A task for each topic that a clause clearly raises. A vaguer clause goes to the desk beside it."""
    found = [_task(clause, labels) for clause, labels in zip(clauses, parts, strict=True)]
    clear = [task for task in found if task.confidence >= OWN_TASK and task.desk != REFUSAL]
    if not clear:
        return []
    desk = clear[0].desk
    texts: dict[str, list[str]] = defaultdict(list)
    tasks: dict[str, Task] = {}
    for task, labels in zip(found, parts, strict=True):
        if task in clear:
            desk = task.desk
            if desk not in {known.desk for known in tasks.values()} or labels[task.topic] >= SURE:
                tasks.setdefault(task.topic, task)
        texts[desk].append(task.text)
    return [replace(task, text=" ".join(texts[task.desk]).rstrip(",")) for task in tasks.values()]


def _desks(labels: dict[str, float]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for label, probability in labels.items():
        if "." in label:
            totals[label.partition(".")[0]] += probability
    return dict(sorted(((d, round(p, 2)) for d, p in totals.items()), key=lambda pair: (-pair[1], pair[0])))


def _task(text: str, labels: dict[str, float]) -> Task:
    desk, confidence = next(iter(_desks(labels).items()))
    topic = max((label for label in labels if label.startswith(f"{desk}.")), key=labels.__getitem__)
    return Task(desk, topic, text, confidence)


def get_router(app: App | None = None) -> Router:
    """The app's router. A specialist with no examples is known by what it and its tools are said to be for."""
    return _learned(app or current_app())


def taught(app: App) -> dict[str, list[str]]:
    """All that the app's router learns from."""
    examples = examples_of(app)
    known = {label.partition(".")[0] for label in examples}
    return _stripped(examples | described([desk for desk in app.specialists if desk.name not in known]))


def gists_of(app: App) -> dict[str, list[str]]:
    return _stripped(load_examples(app.gists)) if app.gists else {}


def _stripped(examples: Examples) -> dict[str, list[str]]:
    return {label: [text.strip() for text in texts if text.strip()] for label, texts in examples.items()}


@cache
def _learned(app: App) -> Router:
    return Router(taught(app), app.embeddings, gists_of(app))
