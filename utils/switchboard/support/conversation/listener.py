"""What the team does with a message, given the conversation so far: a desk's work, or a repair that needs no desk."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.prebuilt import ToolNode

from switchboard.languages import ENGLISH
from switchboard.support.agents import prompting
from switchboard.support.agents.answers import desk_answer
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.reader import Reader
from switchboard.support.agents.routines import NOT_UNDERSTOOD, Work, tool_error
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.approvals.withdrawals import requests_of, waiting
from switchboard.support.context import Context
from switchboard.support.conversation import reading
from switchboard.support.conversation.interpreting import Interpreter
from switchboard.support.conversation.requests import request_status, withdraw_request
from switchboard.support.designs.frame import direct
from switchboard.support.formatting import listed
from switchboard.support.routing.planning import TRUSTED, Step, acts, routed, step
from switchboard.support.routing.router import OVERRIDE, Route, Router, Task
from switchboard.support.routing.second_opinion import OTHER_PERSON, PROGRESS, WITHDRAW

MISSES = 2  # in a row, after which a person is offered
RECENT = 3  # exchanges
SHORT_REPLY = 5  # words: any longer, and a reply to the router's question is a request in its own right

OFFER_A_PERSON = "Do you want me to get a person to call you?"
SORRY = "I am sorry that I have not been able to help."
ANYTHING_ELSE = "Thank you. Tell me if you need anything else."
LEFT_ALONE = "All right, I have changed nothing. Tell me if you need anything else."
NOTHING_WAITS = "You have no request waiting, so there is nothing to withdraw, and I have changed nothing."
ONLY_THEIR_OWN = "I cannot help with another person's account. They can write to us themselves."

OFFERED = re.compile(r"Do you want me (to [^?]+)\?")
REQUEST_TOOLS = ToolNode([request_status, withdraw_request], handle_tool_errors=tool_error)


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
        self.plain = {
            desk.name for desk in desks if not desk.topics
        }  # whose models write their own questions

    def understand(
        self, messages: Sequence[BaseMessage], context: Context, previous: Sequence[Task], unclear: str
    ) -> Understood:
        message = prompting.question(messages)
        route = self.router.route(message, previous)
        answering = self._answering(messages, route, previous)
        if not self.interpreter:
            return Understood(answering) if answering else self._by_router(message, route, unclear)
        if route.tasks[0].topic == OVERRIDE and route.tasks[0].confidence >= TRUSTED:
            return Understood(routed(route.tasks))  # a model that never reads it cannot be talked round by it
        earlier = [label for label in (PROGRESS, WITHDRAW) if _fits(label, messages, context)]
        steps, repairs, language = self.interpreter.interpret(message, _in_sight(messages), route, earlier)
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
        if self.plain and not steps and repairs and not any(_fits(r, messages, context) for r in repairs):
            return Understood(routed(route.tasks), [], language)
        offer = _marks(messages).get("offer")
        if "yes" in repairs and offer == WITHDRAW:
            repairs = {WITHDRAW: ""}
        # In "yes, send me a link", the yes is not to the person that every doubtful answer offers.
        elif "yes" in repairs and offer and not (offer == self.person and any(map(self._acts, steps))):
            agreed = step(offer, message, _offered(messages))
            steps += [agreed] * all(
                (s["desk"], s["topic"]) != (agreed["desk"], agreed["topic"]) for s in steps
            )
        # Beside a request, only what bears on an earlier one needs an answer of its own.
        earlier += ["no"] * bool(_marks(messages).get("proposals"))
        needed = [r for r in repairs if not steps or r in earlier]
        labels = needed[:1] if steps or repairs else [""]
        work = Work(
            message,
            context,
            REQUEST_TOOLS,
            reader=self.interpreter.reader,
            conversation=messages,
            topic=WITHDRAW,
        )
        return Understood(steps, [self._repair(label, work) for label in labels], language)

    def _acts(self, found: Step) -> bool:
        return acts(f"{found['desk']}.{found['topic']}", self.desks)

    def _answering(
        self, messages: Sequence[BaseMessage], route: Route, previous: Sequence[Task]
    ) -> list[Step]:
        """A desk that asked a question hears the reply, unless that is clearly a new request."""
        asker, message, guess = _marks(messages).get("awaits"), prompting.question(messages), route.tasks[0]
        wordy = len(message.split()) > SHORT_REPLY or guess.desk == ESCALATION or guess.topic == OVERRIDE
        if not asker or (wordy and guess.desk != asker and guess.confidence >= TRUSTED):
            return []
        return [step(next((task.topic for task in previous if task.desk == asker), asker), message)]

    def _repair(self, label: str, work: Work) -> AIMessage:
        last = _marks(work.conversation)
        if label == WITHDRAW or (label == "no" and last.get("proposals")):
            pending = waiting(work.context.records, work.context.customer)
            if not pending:
                return direct(NOTHING_WAITS, "answered")
            if label == WITHDRAW == last.get("offer") and len(pending) == 1:  # they have confirmed it
                work.read("withdraw_request", proposal=pending[0].id)
            else:
                work.act("withdraw_request")
        elif label == PROGRESS:
            work.read("request_status")
        elif label in ("thanks", "yes"):
            return direct(ANYTHING_ELSE, "answered")
        elif label == "no" and last:
            return direct(LEFT_ALONE, "answered", misses=last.get("misses", 0))
        else:
            # Advice that did not work is the second miss: the first was the advice.
            misses = last.get("misses", 0) + 1 + (label == "not_helped" and bool(last))
            if misses >= MISSES and self.person and label:
                return direct(f"{SORRY} {OFFER_A_PERSON}", "answered", misses=misses, offer=self.person)
            return direct(NOT_UNDERSTOOD, "needs_clarification", misses=misses)
        return desk_answer(None, "", work.findings)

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


def _fits(repair: str, messages: Sequence[BaseMessage], context: Context) -> bool:
    """With few examples of an app's own requests, the model takes "cancel my order" for a withdrawal."""
    if repair == WITHDRAW:
        return bool(waiting(context.records, context.customer))
    if repair == PROGRESS:
        return bool(
            requests_of(context.records, context.customer) or context.records.tickets(context.customer)
        )
    return repair == "thanks" or bool(_marks(messages))


def _in_sight(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    """The last exchange, or all since a recent request: "has that gone through?" may reach back to it."""
    answers = [message for message in reversed(messages) if prompting.is_answer(message)][:RECENT]
    back = (turns for turns, answer in enumerate(answers, 1) if answer.response_metadata.get("proposals"))
    return prompting.history(messages, turns=next(back, 1))


def _offered(messages: Sequence[BaseMessage]) -> str:
    """The gist of a yes, from the question that it answers."""
    last = next(prompting.untranslated(m) for m in reversed(messages) if prompting.is_answer(m))
    return "".join(reading.ORDER + what for what in OFFERED.findall(last)[-1:])


def _marks(messages: Sequence[BaseMessage]) -> dict:
    """What the last reply left open: its `offer`, its `proposals` and the `misses` so far."""
    return next((m.response_metadata for m in reversed(messages) if prompting.is_answer(m)), {})
