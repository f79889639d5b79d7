"""From a message to steps for the desks. The model reads it, and the router makes up for where a small one is weak."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from langchain_core.messages import BaseMessage

from switchboard.languages import ENGLISH, language_of
from switchboard.support.agents.choosing import is_action
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.reader import Reader, transcript
from switchboard.support.app import REFUSAL
from switchboard.support.conversation import reading
from switchboard.support.conversation.reading import ORDER, Reading, Request
from switchboard.support.routing.planning import (
    TRUSTED,
    UNLIKELY,
    Step,
    acts,
    full_topic,
    place,
    search_of,
    searched_instead,
)
from switchboard.support.routing.router import SURE, Route, Router, Task
from switchboard.support.routing.second_opinion import OTHER_PERSON, PROGRESS, REMARK, WITHDRAW, reconsidered

ASKING = (ORDER, "asks ")  # how the gist of a request begins
DECLINES = "declines"  # how the gist of a refusal begins
REPAIRS = {"yes", "no", WITHDRAW, PROGRESS, "not_helped", "thanks", OTHER_PERSON, "unclear"}


class Interpretation(NamedTuple):
    steps: list[Step]
    repairs: dict[str, str]  # the gists of what is about the conversation and for no desk, by label
    language: str


class Interpreter:
    def __init__(self, desks: Sequence[Desk], router: Router, reader: Reader) -> None:
        self.desks, self.router, self.reader = desks, router, reader
        self.instructions = reading.instructions(desks)
        self.actions = {topic.label for desk in desks for topic in desk.topics.values() if topic.acts}
        self.questions = {topic.label for desk in desks for topic in desk.topics.values()} - self.actions
        self.refusals = {topic.label for d in desks if d.name == REFUSAL for topic in d.topics.values()}
        # An action with no options is done once, however often the model lists it.
        marks = [tool.metadata for desk in desks for tool in desk.tools if is_action(tool)]
        self.once = {mark["topic"] for mark in marks if not mark["options"]}

    def interpret(
        self, message: str, history: Sequence[BaseMessage], route: Route, earlier: Collection[str]
    ) -> Interpretation:
        """The whole message comes first: by itself, a clause of back-story can read as a request.

        A small model may run two requests into one line. If the router sees more parts, those are read as well.
        `earlier` has `progress` if the customer has made a request, and `withdraw` if one still waits.
        """
        whole = self._read(message, history)
        requests = [self._own_account(request) for request in whole.requests[:1]]
        requests += [request for request in whole.requests[1:] if not self._aside(request)]
        whole = replace(whole, requests=[self._about_earlier(request, earlier) for request in requests])
        repairs = {request.label: request.gist for request in whole.requests if request.label in REPAIRS}
        steps = self._steps(whole, message, history)
        parts = {task.desk: task for task in route.tasks}
        if route.follows or len(parts) <= max(1, len({request.gist for request in whole.requests})):
            return Interpretation(steps, repairs, whole.language)
        # By itself, the first half of "say I moved to Lite, what would I get?" reads as an order.
        only_asks = not any(" and " in step["gist"] or acts(full_topic(step), self.desks) for step in steps)
        # In order of mention, and each desk hears only of its own part.
        every = [step for step in steps if step["desk"] not in parts]
        for desk, part in parts.items():
            if own := self._narrowed([step for step in steps if step["desk"] == desk], part):
                every += own
                continue
            read = self._read(part.text, history)
            known = {full_topic(step) for step in steps + every if step["desk"] != desk}
            new = [
                s for s in self._steps(self._meant(read), part.text, history) if full_topic(s) not in known
            ]
            every += [Step(**{**step, "doubted": True}) for step in new] if only_asks else new
            repairs |= {request.label: request.gist for request in read.requests if request.label == WITHDRAW}
        several = len({step["desk"] for step in every}) > 1
        return Interpretation(every if several or not steps else steps, repairs, whole.language)

    def _narrowed(self, steps: list[Step], part: Task) -> list[Step]:
        """What the whole reading has for one desk's part. Nothing, if the part must be read by itself."""
        if not any(" and " in step["gist"] for step in steps):
            return [Step(**{**step, "text": part.text}) for step in steps]
        # One gist for two requests would confuse the desk, and its label may hide an order.
        if acts(part.topic, self.desks) and not any(acts(full_topic(step), self.desks) for step in steps):
            return []
        named = [step for step in steps if full_topic(step) != search_of(part.desk, self.desks)] or steps
        return [Step(**{**step, "text": part.text, "gist": ""}) for step in named]

    def _meant(self, read: Reading) -> Reading:
        """By itself, "I upgraded last month" gets an action's label, and the gist "confirms the upgrade"."""
        meant = [r for r in read.requests if r.label not in self.actions or r.gist.startswith(ASKING)]
        return replace(read, requests=meant)

    def _read(self, text: str, history: Sequence[BaseMessage]) -> Reading:
        # Shown an earlier message in another language, a small model reads that one again.
        shown = [m for m in history if m.type != "human" or language_of(m.text) == ENGLISH]
        read = reading.parse(self.reader.ask(self.instructions, transcript(shown, text)), self.actions)
        # A small model understands Spanish and Portuguese, and often calls them English.
        return replace(read, language=language_of(text)) if read.language == ENGLISH else read

    def _steps(self, read: Reading, text: str, history: Sequence[BaseMessage]) -> list[Step]:
        requests = [request for request in read.requests if request.label not in REPAIRS]
        # In "no thanks, the rent is due", the rent is nothing to refuse.
        if len(requests) < len(read.requests):
            requests = [request for request in requests if request.label not in self.refusals]
        # After a request, the model may write a line such as `is annoyed about the wait => guide`.
        requests = [request for request in requests if self._odds(request, REMARK) < SURE] or requests
        # The router and the guides know only English, and each desk should hear only of its own request.
        alone = read.language == ENGLISH and len(requests) == 1
        steps: list[Step] = []
        for request in requests:
            found = place(request, text if alone else request.gist, self.desks, self.router)
            if alone and not history:
                found = searched_instead(found, self.desks, self.router)
            if full_topic(found) not in self.once.intersection(map(full_topic, steps)):
                second = reconsidered(found, self.desks, self.router)
                # Without the turn before, "and what would six days come to?" looks off the topic. Its gist does not.
                if (
                    history
                    and request.gist
                    and request.label not in self.refusals
                    and second[0]["desk"] == REFUSAL
                ):
                    found = place(request, request.gist, self.desks, self.router)
                    second = reconsidered(found, self.desks, self.router)
                steps += [Step(**{**step, "doubted": True}) for step in second] if request.doubted else second
        return steps

    def _own_account(self, request: Request) -> Request:
        """The model takes "another address" and "did someone close it?" for another person's account."""
        odds = self.router.labels_of(request.gist) if request.label == OTHER_PERSON else {}
        if odds.get(OTHER_PERSON, 1) >= UNLIKELY:
            return request
        asked = [label for label in odds if label in self.questions]
        return replace(request, label=max(asked, key=odds.__getitem__, default=OTHER_PERSON))

    def _aside(self, request: Request) -> bool:
        """Whether a line after the first would wrongly stop it, as `the children are staying => other_person` would."""
        if request.label == OTHER_PERSON:
            odds = self.router.labels_of(request.gist).get(OTHER_PERSON, 1)
            return odds < UNLIKELY or not request.gist.startswith(ASKING)
        return request.label == "no" and DECLINES not in request.gist.split()[:2]

    def _about_earlier(self, request: Request, labels: Collection[str]) -> Request:
        """The model takes "any news on my ticket?" and "cancel that upgrade" for questions to the guides."""
        meant = (label for label in labels if self._odds(request, label) >= TRUSTED)
        settled = request.label in ("yes", "no", PROGRESS, WITHDRAW)
        return request if settled else replace(request, label=next(meant, request.label))

    def _odds(self, request: Request, label: str) -> float:
        return 0 if request.label in self.actions else self.router.labels_of(request.gist).get(label, 0)
