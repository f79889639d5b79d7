"""What can be told of unfinished approvals from the stores alone. Building a graph takes a second to import."""

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.types import INTERRUPT

from switchboard.support.storage.records import Records
from switchboard.support.storage.rows import Entry

UNKNOWN = "Approved, outcome unknown: check the other system before you do it again."


def review_thread(proposal_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": f"review/{proposal_id}"}}


def untouched(checkpointer: BaseCheckpointSaver, proposal_id: str) -> bool:
    """Whether its review has paused, and nobody has begun to decide."""
    saved = checkpointer.get_tuple(review_thread(proposal_id))
    return saved is not None and {channel for _, channel, _ in saved.pending_writes or []} == {INTERRUPT}


def in_doubt(records: Records, proposal_id: str | None = None) -> list[Entry]:
    return [entry for entry in records.ledger(proposal_id) if entry.result == UNKNOWN]
