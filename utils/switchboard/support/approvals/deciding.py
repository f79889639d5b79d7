"""The reviewer's side: what is waiting, and deciding it exactly once."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.types import Command, StateSnapshot
from pydantic import ValidationError

from switchboard.errors import SwitchboardError
from switchboard.support.approvals.ledger import Decision, carry_out, settle, what_would_run
from switchboard.support.approvals.outcomes import note_origin, origin_of, tell_outcomes
from switchboard.support.approvals.review import build_review
from switchboard.support.approvals.unfinished import in_doubt, review_thread
from switchboard.support.context import Context, Graph
from switchboard.support.storage.records import AGAIN, Records
from switchboard.support.storage.rows import CUSTOMER, Entry, Proposal


@dataclass(frozen=True)
class Receipt:
    id: str
    applied: bool  # true only for the call whose decision took effect
    entry: Entry  # the decision that stands
    note: str = ""  # on an earlier decision that was cut short

    def __str__(self) -> str:
        entry = self.entry
        done = {"approve": "approved", "edit": "edited and approved", "reject": "rejected"}[entry.decision]
        said = f"{self.id} was {'' if self.applied else 'already '}{done} by {entry.reviewer}. {entry.result}"
        return f"{said} {self.note}".strip()


class Approvals:
    """Give it the records and the checkpointer that the design runs on. `model` is for an action's workflow."""

    def __init__(
        self, records: Records, checkpointer: BaseCheckpointSaver, model: BaseChatModel | None = None
    ) -> None:
        self.records = records
        self.checkpointer = checkpointer
        self.model = model

    def pending(self) -> list[Proposal]:
        return self.records.proposals(status="pending")

    def in_doubt(self) -> list[Entry]:
        """Approvals whose action timed out or was cut short, so that nobody knows whether it happened."""
        return in_doubt(self.records)

    def cut_short(self, proposal: Proposal) -> str:
        """A sentence on a decision that a process died carrying out, before it had any effect. Blank if none."""
        graph, thread, _ = self._thread(proposal)
        state = graph.get_state(thread)
        if self.records.ledger(proposal.id) or not _half_done(state):
            return ""
        decided = next((task.result for task in state.tasks if task.result), state.values).get("decision")
        who = f" ({decided['action']}, by {decided['reviewer']})" if decided else ""
        return f"An earlier decision{who} was cut short, and none of it ran."

    def retry(self, proposal: str) -> Receipt:
        """Run an action whose outcome is unknown once more, with the same idempotency key."""
        found = self.records.proposal(proposal)
        with self.records.lock(found.id):
            entries = in_doubt(self.records, found.id)
            if not entries:
                raise SwitchboardError(
                    f"The outcome of {found.id} is not in doubt: there is nothing to retry."
                )
            return Receipt(found.id, True, carry_out(self.records, entries[0]))

    def reopen(self, proposal: str) -> Proposal:
        """Have a rejected request wait again, under a new id. The rejection stays in the ledger."""
        found = self.records.proposal(proposal)
        if found.status != "rejected":
            raise SwitchboardError(f"{found.id} is {found.status}: only a rejected request can be reopened.")
        if self.records.ledger(found.id)[0].reviewer == CUSTOMER:
            raise SwitchboardError(f"The customer withdrew {found.id}: only they can ask for it again.")
        if (action := self.records.app.actions.get(found.kind)) and action.workflow:
            raise SwitchboardError(f"{found.id} came from a workflow: decide the one that it proposed next.")
        again = self.records.add_proposal(replace(found, status="pending"), reopen=True)
        thread, evidence = origin_of(self.records, found.id)
        if thread:
            note_origin(thread, again.id, evidence)
        return again

    def rule_for(self, proposal: Proposal) -> str | None:
        """The name of the app's first rule that approves a proposal. No rule sees one that is asked for again."""
        rules = {} if proposal.business_key.endswith(AGAIN) else self.records.app.auto_approve
        for name, rule in rules.items():
            try:
                if rule(proposal) is True:
                    return name
            except Exception as error:  # such as a rule on amounts, and a proposal with none
                logging.getLogger(__name__).warning("The rule %r raised %s.", name, type(error).__name__)
        return None

    def approve(self, proposal: str, reviewer: str, **edits: Any) -> Receipt:
        """Approve as proposed or, with arguments such as `amount=20`, as edited."""
        return self.decide(proposal, action="edit" if edits else "approve", reviewer=reviewer, args=edits)

    def reject(self, proposal: str, reviewer: str, reason: str) -> Receipt:
        return self.decide(proposal, action="reject", reviewer=reviewer, reason=reason)

    def decide(self, proposal_id: str, **fields: Any) -> Receipt:
        """Resume the proposal's thread with a `Decision`. One that is not valid leaves the thread as it was."""
        decision, proposal = _decision(fields), self.records.proposal(proposal_id)
        graph, thread, start = self._thread(proposal)
        context = Context(proposal.customer, self.records)

        def run(value: Any) -> None:
            graph.invoke(value, thread, context=context, durability="sync")

        with self.records.lock(str(next(iter(start.values())))):
            earlier, note = self.records.ledger(proposal.id), self.cut_short(proposal)
            if _half_done(graph.get_state(thread)):
                # The thread may hold the dead process's decision. This one goes into the ledger first, and stands.
                settle(self.records, proposal.id, decision)
                run(None)
            if not self.records.ledger(proposal.id):
                what_would_run(self.records, proposal, decision)
                if [pause.value["id"] for pause in graph.get_state(thread).interrupts] != [proposal.id]:
                    run(start)  # proposed by a graph that had no checkpointer
            if [pause.value["id"] for pause in graph.get_state(thread).interrupts] == [proposal.id]:
                (pause,) = graph.get_state(thread).interrupts
                run(Command(resume={pause.id: decision.model_dump()}))
            entries = self.records.ledger(proposal.id)
            if not entries:  # the records changed between the check and the effect
                raise SwitchboardError(graph.get_state(thread).values["problem"])
        tell_outcomes(self.records)
        return Receipt(proposal.id, not earlier and _is_from(entries[0], decision), entries[0], note)

    def _thread(self, proposal: Proposal) -> tuple[Graph, RunnableConfig, dict[str, Any]]:
        """The graph that waits on this proposal, its thread, and the input that starts it."""
        action = self.records.app.actions.get(proposal.kind)
        if action and action.workflow:
            return action.workflow(proposal, self.model, self.checkpointer)
        start = {"proposal": proposal.id, "problem": ""}
        return build_review(self.checkpointer), review_thread(proposal.id), start


def _half_done(state: StateSnapshot) -> bool:
    return bool(state.tasks) and (not state.interrupts or any(task.result for task in state.tasks))


def _decision(fields: dict[str, Any]) -> Decision:
    try:
        return Decision(**fields)
    except ValidationError as error:
        fault = error.errors()[0]
        what = " ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ").lower()])
        raise SwitchboardError(f"That is not a decision ({what}): fix it and decide again.") from None


def _is_from(entry: Entry, decision: Decision) -> bool:
    return (entry.decision, entry.reviewer) == (decision.action, decision.reviewer)
