"""The turns that are about the conversation itself and need no desk: thanks, "that didn't work", a withdrawal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.prebuilt import ToolNode

from switchboard.support.agents import prompting
from switchboard.support.agents.answers import desk_answer
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.reader import Reader
from switchboard.support.agents.routines import NOT_UNDERSTOOD, Work, tool_error
from switchboard.support.approvals.withdrawals import requests_of, waiting
from switchboard.support.context import Context
from switchboard.support.conversation.marks import last_marks
from switchboard.support.conversation.offers import NOTED
from switchboard.support.conversation.reading import ORDER
from switchboard.support.conversation.requests import request_status, withdraw_request
from switchboard.support.conversation.second_thoughts import TakenBack, repeats, taken_back
from switchboard.support.designs.frame import direct
from switchboard.support.routing.planning import Step, acts, full_topic
from switchboard.support.routing.router import Router
from switchboard.support.routing.second_opinion import PROGRESS, WITHDRAW

MISSES = 2  # in a row, after which a person is offered

OFFER_A_PERSON = "Do you want me to get a person to call you?"
SORRY = "I am sorry that I have not been able to help."
ANYTHING_ELSE = "Thank you. Tell me if you need anything else."
LEFT_ALONE = "All right, I have changed nothing. Tell me if you need anything else."
NOTHING_WAITS = "You have no request waiting, so there is nothing to withdraw, and I have changed nothing."

REQUEST_TOOLS = ToolNode([request_status, withdraw_request], handle_tool_errors=tool_error)


class Repairer:
    def __init__(self, desks: Sequence[Desk], router: Router, reader: Reader, person: str) -> None:
        """`person` is the topic that fetches one, if any does."""
        self.desks, self.router, self.reader, self.person = desks, router, reader, person

    def repair(
        self, steps: list[Step], repairs: Mapping[str, str], messages: Sequence[BaseMessage], context: Context
    ) -> tuple[list[Step], list[AIMessage]]:
        """The steps that still stand, and the answers that need no desk."""
        message, last = prompting.question(messages), last_marks(messages)
        work = Work(
            message, context, REQUEST_TOOLS, reader=self.reader, conversation=messages, topic=WITHDRAW
        )
        pending, asked = waiting(context.records, context.customer), last.get("offer") == WITHDRAW
        # Given that order again, the model would choose another charge.
        again = [s for s in steps if repeats(s["gist"], pending) and not last.get("offer")]
        if again:
            steps, repairs = [s for s in steps if s not in again], {PROGRESS: "", **repairs}
        confirmed = asked and "yes" in repairs
        if confirmed or WITHDRAW in repairs or ("no" in repairs and last.get("proposals")):
            if not pending:
                return steps, [direct(NOTHING_WAITS, "answered")] * (not steps)
            work.gist = repairs.get(WITHDRAW, "") * (len(pending) > 1)  # to tell the requests apart
            return steps, [_withdrawal(work, pending[0].id if confirmed and len(pending) == 1 else "")]
        # Beside a request, any new order reads as its end. A desk withdraws the one that an order corrects.
        if pending and not (asked and "no" in repairs) and not any(map(self._acts, steps)):
            back = taken_back(self.reader, self.router, pending, messages)
            questions = [found for found in steps if _asks(found["gist"])]
            only_asks = questions and questions == steps and not repairs
            if back is TakenBack.YES and not only_asks:
                # The first reading has it as an order, such as "wants to cancel the service".
                return [s for s in steps if s in questions or ORDER not in s["gist"]], [_withdrawal(work)]
            asking = replace(work, doubted=True, findings=[])
            if back and asking.act("withdraw_request"):
                return steps, [desk_answer(None, "", asking.findings)]
        if not steps:
            return steps, [self._answer(next(iter(repairs), ""), work)]
        # Beside a request, only what bears on an earlier one needs an answer of its own.
        status = PROGRESS in repairs and fits(PROGRESS, messages, context)
        return steps, [self._answer(PROGRESS, work)] if status else []

    def _acts(self, found: Step) -> bool:
        return acts(full_topic(found), self.desks)

    def _answer(self, label: str, work: Work) -> AIMessage:
        last = last_marks(work.conversation)
        if label == PROGRESS:
            work.read("request_status")
            return desk_answer(None, "", work.findings)
        if label in ("thanks", "yes"):
            return direct(ANYTHING_ELSE, "answered")
        if label in ("no", NOTED) and last:
            return direct(LEFT_ALONE, "answered", misses=last.get("misses", 0))
        # Advice that did not work is the second miss: the first was the advice.
        misses = last.get("misses", 0) + 1 + (label == "not_helped" and bool(last))
        if misses >= MISSES and self.person and label:
            return direct(f"{SORRY} {OFFER_A_PERSON}", "answered", misses=misses, offer=self.person)
        return direct(NOT_UNDERSTOOD, "needs_clarification", misses=misses)


def _asks(gist: str) -> bool:
    return gist.startswith(("asks ", f"{ORDER}to know "))


def _withdrawal(work: Work, confirmed: str = "") -> AIMessage:
    """The model chooses the request, unless the customer has `confirmed` one."""
    if confirmed:
        work.read("withdraw_request", proposals=[confirmed])
    else:
        work.act("withdraw_request")
    return desk_answer(None, "", work.findings)


def fits(repair: str, messages: Sequence[BaseMessage], context: Context) -> bool:
    """With few examples of an app's own requests, the model takes "cancel my order" for a withdrawal."""
    if repair == WITHDRAW:
        return bool(waiting(context.records, context.customer))
    if repair == PROGRESS:
        return bool(
            requests_of(context.records, context.customer) or context.records.tickets(context.customer)
        )
    return repair == "thanks" or bool(last_marks(messages))
