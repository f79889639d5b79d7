"""The graph that waits for a person: review (paused by `interrupt`) → apply.

Each proposal is reviewed on a thread of its own. On the customer's thread, their next message would throw
the pause away, and a second "approve" would answer whatever had paused since.
"""

import contextvars
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Checkpointer, interrupt
from typing_extensions import (
    TypedDict,  # before Python 3.12, the server can make no schema of the one in typing
)

from switchboard.errors import SwitchboardError, Unavailable
from switchboard.support.approvals.ledger import Decision, settle
from switchboard.support.approvals.unfinished import review_thread
from switchboard.support.context import Builder, Context, Graph


class Review(TypedDict, total=False):
    proposal: str  # its id
    decision: dict[str, Any]
    problem: str  # why the last decision could not be carried out


def review(state: Review, runtime: Runtime[Context]) -> Review:
    """A resumed node starts again from its first line, so this one changes nothing."""
    proposal = runtime.context.records.proposal(state["proposal"])
    question = asdict(proposal) | {"problem": state.get("problem", "")}
    return {"decision": interrupt(question, response_schema=Decision).model_dump()}


def apply(state: Review, runtime: Runtime[Context]) -> Review:
    try:
        entry = settle(runtime.context.records, state["proposal"], Decision(**state["decision"]))
    except Unavailable:
        raise
    except SwitchboardError as error:  # raised, it would be raised again by every later resume
        return {"problem": str(error)}
    # What the ledger holds, which is an earlier decision if there was one.
    return {"problem": "", "decision": state["decision"] | {"action": entry.decision, "reason": entry.reason}}


def build_review(checkpointer: Checkpointer) -> Graph:
    builder: Builder = StateGraph(Review, Context).add_sequence([review, apply]).add_edge(START, "review")
    builder.add_conditional_edges(
        "apply", lambda state: "review" if state["problem"] else END, ["review", END]
    )
    return builder.compile(checkpointer)


def open_review(graph: Graph, context: Context, proposal_id: str) -> None:
    """Run a proposal's thread as far as its pause, unless it has started or the proposal is decided."""
    records, thread = context.records, review_thread(proposal_id)
    with records.lock(proposal_id):
        if not records.ledger(proposal_id) and not graph.get_state(thread).tasks:
            graph.invoke({"proposal": proposal_id, "problem": ""}, thread, context=context, durability="sync")


def open_reviews(checkpointer: BaseCheckpointSaver) -> Callable[..., None]:
    """The node with which every design hands its proposals over."""
    graph = build_review(checkpointer)

    def ask_reviewer(state: Any, runtime: Runtime[Context]) -> None:
        for proposal in state["approvals"]:
            # In this node's context the review would be its subgraph, and would pause the conversation.
            contextvars.Context().run(open_review, graph, runtime.context, proposal["id"])

    return ask_reviewer
