"""One message in and one answer out, safely, however many threads and processes serve the same customers."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, RemoveMessage
from langchain_core.runnables import RunnableConfig

from switchboard.errors import SwitchboardError, Unavailable
from switchboard.search.citations import SOURCES
from switchboard.support.agents.tool_results import asked_for
from switchboard.support.approvals.deciding import Approvals
from switchboard.support.approvals.outcomes import note_origin, outcome_of
from switchboard.support.context import Context, Graph
from switchboard.support.conversation.threads import Thread
from switchboard.support.designs.frame import MAX_MESSAGE
from switchboard.support.storage.checkpoints import Threads
from switchboard.support.storage.records import Records
from switchboard.tracing import Run, trace
from switchboard.tracing.redaction import mask_cards

TRY_AGAIN = "Sorry, I cannot answer just now. Please send your message again in a few minutes."
WITH_PERSON = "with_person"


def storable(message: str) -> str:
    """Cards masked, excess dropped, and nothing left that a database would refuse."""
    # Still too long after it is cut, so that the customer is told so.
    text = mask_cards(message[: 2 * MAX_MESSAGE])[: MAX_MESSAGE + 1]
    return text.replace("\0", "").encode(errors="replace").decode()


@dataclass(frozen=True)
class Service:
    """`graph` is a design that was built with a checkpointer."""

    graph: Graph
    records: Records

    @property
    def approvals(self) -> Approvals:
        checkpointer: Any = self.graph.checkpointer
        return Approvals(self.records, checkpointer)

    def ask(
        self,
        message: str,
        customer: str,
        thread: str,
        *,
        delivery: str | None = None,
        tags: Iterable[str] = (),
        config: RunnableConfig | None = None,
    ) -> Run:
        """Answer a message on one of a customer's threads. The same `delivery` again gets the same answer.

        While a person holds the thread, the message is kept for them, and the run is `with_person`, with no answer.
        """
        delivery = delivery and delivery.replace("#", "%23")  # which ends it, in a message's id
        context = Context(customer, self.records, delivery=delivery or "")
        here, text = Thread(self.records, context.customer, thread), storable(message)
        # Of two messages at once on one thread, one would be lost.
        with self.records.lock(here.key, "thread"):
            here.touch()
            earlier, answer = _delivered(self._said(here), delivery) if delivery else (None, None)
            if answer:
                marks = answer.response_metadata
                run = Run(text, str(answer.text), marks["status"], approvals=marks["proposals"])
            elif here.ticket or (earlier and str(earlier.id).endswith(f"#{here.key}")):
                if not earlier:
                    here.add_aside(delivery or uuid.uuid4().hex, "customer", text)
                return Run(text, status=WITH_PERSON, thread=thread)
            else:
                run = self._turn(here, context, text, earlier, tags, config)
                marks = run.state["messages"][-1].response_metadata if run.state.get("messages") else {}
            # Done again for a second delivery, since a worker may have died just here.
            if marks.get("ticket"):
                here.hand_over(marks["ticket"])
            for proposal in list(run.approvals):
                self._follow_up(here, run, proposal["id"])
        run.thread = thread
        if run.status == "failed":
            run.answer = TRY_AGAIN  # `run.error` is for the operator
        return run

    def _turn(
        self,
        here: Thread,
        context: Context,
        text: str,
        unanswered: BaseMessage | None,
        tags: Iterable[str],
        config: RunnableConfig | None,
    ) -> Run:
        asides = here.asides()
        removed = [RemoveMessage(str(unanswered.id))] if unanswered else []
        asked = HumanMessage(text, id=f"{context.delivery}#{uuid.uuid4().hex}")
        labels = ["served", f"customer:{context.customer}", f"app:{self.records.app.slug}", *tags]
        question = {"messages": [*removed, *asides, asked]}
        # One checkpoint at the end: a turn that dies is asked again from its start.
        run = trace(
            self.graph,
            question,
            thread=here.key,
            context=context,
            tags=labels,
            config=config,
            durability="exit",
        )
        if run.status != "failed":
            here.drop_asides(asides)
            if isinstance(self.graph.checkpointer, Threads) and not run.state.get("__interrupt__"):
                self.graph.checkpointer.keep_latest(here.key)
        return run

    def _follow_up(self, here: Thread, run: Run, proposal_id: str) -> None:
        """Remember where to tell the outcome or, if one of the app's rules approves it, tell it in this answer."""
        if run.state.get("__interrupt__"):  # a graph's own pause, and no proposal of ours
            return
        proposal = self.records.proposal(proposal_id)
        if rule := self.approvals.rule_for(proposal):
            self._approve(proposal.id, rule)
        decided = bool(rule and self.records.ledger(proposal.id))
        note_origin(here, proposal.id, run.evidence, told=decided)
        if decided:
            outcome = outcome_of(self.records, proposal)
            here.add_aside(f"outcome/{proposal.id}", "support", outcome)
            text, marker, cited = run.answer.partition(SOURCES)
            before, _, after = text.partition(asked_for(proposal))  # which a translated answer lacks
            run.answer = f"{before.rstrip()} {outcome}{after}{marker}{cited}".lstrip()
            run.approvals = [waiting for waiting in run.approvals if waiting["id"] != proposal.id]
            run.status = run.status if run.approvals else "answered"

    def _approve(self, proposal: str, rule: str) -> None:
        try:
            self.approvals.approve(proposal, f"rule: {rule}"[:100])
        except Unavailable:
            raise
        except SwitchboardError:  # the action refused, so it waits for a person
            pass

    def messages(self, customer: str, thread: str) -> list[BaseMessage]:
        """All that has been said on a thread, by the customer, the team and any person."""
        return self._said(Thread(self.records, customer, thread))

    def _said(self, thread: Thread) -> list[BaseMessage]:
        asides = thread.asides()  # first, or a turn could take them into the thread between the two reads
        state = self.graph.get_state({"configurable": {"thread_id": thread.key}})
        return list(
            {message.id: message for message in [*state.values.get("messages", []), *asides]}.values()
        )


def _delivered(messages: Sequence[BaseMessage], delivery: str) -> tuple[BaseMessage | None, AIMessage | None]:
    """The message that this delivery left on the thread, and its answer. A turn that failed left none."""
    for message, following in zip(messages, [*messages[1:], None], strict=False):
        if isinstance(message, HumanMessage) and str(message.id).startswith(f"{delivery}#"):
            if isinstance(following, AIMessage) and "status" in following.response_metadata:
                return message, following
            return message, None
    return None, None
