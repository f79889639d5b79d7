"""What the team does with a message, given the conversation so far: a desk's work, or a repair."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import AIMessage, BaseMessage

from switchboard.languages import ENGLISH
from switchboard.support.agents import prompting
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.reader import Reader
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.context import Context
from switchboard.support.conversation.interpreting import Interpreter
from switchboard.support.conversation.marks import in_sight, last_marks
from switchboard.support.conversation.offers import SHORT_REPLY, settled
from switchboard.support.conversation.repairs import Repairer, fits
from switchboard.support.designs.frame import direct
from switchboard.support.formatting import listed
from switchboard.support.routing.planning import TRUSTED, Step, routed, step
from switchboard.support.routing.router import OVERRIDE, Route, Router, Task
from switchboard.support.routing.second_opinion import OTHER_PERSON, PROGRESS, WITHDRAW

ONLY_THEIR_OWN = "I cannot help with another person's account. They can write to us themselves."


@dataclass(frozen=True)
class Understood:
    steps: list[Step] = field(default_factory=list)  # for the desks
    answers: list[AIMessage] = field(default_factory=list)  # from no desk
    language: str = ENGLISH
    unclear: str = ""  # a message that the router has asked about


class Listener:
    """Give it no `reader`, or one on a scripted model, and the router alone decides."""

    def __init__(self, desks: Sequence[Desk], router: Router, reader: Reader | None) -> None:
        self.desks, self.router = desks, router
        self.interpreter = Interpreter(desks, router, reader) if reader and not reader.script else None
        escalation = next((desk for desk in desks if desk.name == ESCALATION), None)
        self.person = f"{ESCALATION}.{next(iter(escalation.routines), '')}" if escalation else ""
        self.repairer = Repairer(desks, router, reader, self.person) if reader else None
        # Their models write their own questions.
        self.plain = {desk.name for desk in desks if not desk.topics}

    def understand(
        self, messages: Sequence[BaseMessage], context: Context, previous: Sequence[Task], unclear: str
    ) -> Understood:
        message = prompting.question(messages)
        route = self.router.route(message, previous)
        answering = self._answering(messages, route, previous)
        if not (self.interpreter and self.repairer):
            return Understood(answering) if answering else self._by_router(message, route, unclear)
        if route.tasks[0].topic == OVERRIDE and route.tasks[0].confidence >= TRUSTED:
            return Understood(routed(route.tasks))  # a model that never reads it cannot be talked round by it
        earlier = [label for label in (PROGRESS, WITHDRAW) if fits(label, messages, context)]
        steps, repairs, language = self.interpreter.interpret(message, in_sight(messages), route, earlier)
        asks = self.plain.issuperset(s["desk"] for s in steps) if steps else OTHER_PERSON in repairs
        follows = route.follows or (not steps and previous and len(message.split()) <= SHORT_REPLY)
        if follows and asks and self.plain.issuperset(route.desks):  # "and the other one?" is no person
            return Understood(routed(route.tasks), [], language)
        # A person or a refusal gives nothing away, so the router's word will do where the reading has no request.
        guess = route.tasks[0]
        harmless = guess.desk in (ESCALATION, REFUSAL) and guess.confidence >= TRUSTED
        if self.plain and harmless and not steps and set(repairs) <= {OTHER_PERSON, "unclear"}:
            return Understood(routed(route.tasks), [], language)
        if OTHER_PERSON in repairs:
            return Understood([], [direct(ONLY_THEIR_OWN, "refused")], language)
        if answering and "no" not in repairs and all(s["desk"] != ESCALATION for s in steps):
            return Understood(answering, [], language)
        if self.plain and not steps and repairs and not any(fits(r, messages, context) for r in repairs):
            return Understood(routed(route.tasks), [], language)
        steps, repairs = settled(steps, repairs, messages, self.desks, self.router, self.interpreter.reader)
        return Understood(*self.repairer.repair(steps, repairs, messages, context), language)

    def _answering(
        self, messages: Sequence[BaseMessage], route: Route, previous: Sequence[Task]
    ) -> list[Step]:
        """A desk that asked a question hears the reply, unless that is clearly a new request."""
        asker = last_marks(messages).get("awaits")
        message, guess = prompting.question(messages), route.tasks[0]
        wordy = len(message.split()) > SHORT_REPLY or guess.desk == ESCALATION or guess.topic == OVERRIDE
        if not asker or (wordy and guess.desk != asker and guess.confidence >= TRUSTED):
            return []
        return [step(next((task.topic for task in previous if task.desk == asker), asker), message)]

    def _by_router(self, message: str, route: Route, unclear: str) -> Understood:
        """When it is unsure it asks, but nobody is asked twice: the best guess will do."""
        if not unclear and not route.sure:
            subjects = {desk.name: desk.about for desk in self.desks}
            # "something else" comes last.
            choices = sorted(route.candidates, key=lambda name: name == REFUSAL)
            question = f"Is this about {listed([subjects[name] for name in choices], 'or')}?"
            return Understood(answers=[direct(question, "needs_clarification")], unclear=message)
        if not unclear or (route.sure and (len(message.split()) > SHORT_REPLY or route.desks == [REFUSAL])):
            return Understood(routed(route.tasks))
        both = f"{unclear} {message}"
        tasks = route.tasks if route.sure else self.router.route(both).tasks
        return Understood(routed([replace(task, text=both) for task in tasks]))
