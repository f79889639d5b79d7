"""Telling customers what became of their requests."""

import json
from collections.abc import Sequence

from switchboard.support.approvals.unfinished import UNKNOWN
from switchboard.support.conversation.threads import Thread
from switchboard.support.storage.records import Records
from switchboard.support.storage.rows import CUSTOMER, Proposal


def outcome_of(records: Records, proposal: Proposal) -> str:
    request = f"Your request to {proposal.summary}"
    if not (entries := records.ledger(proposal.id)):
        return f"{request} is not yet approved: it is waiting for a person."
    if entries[0].reviewer == CUSTOMER:
        return f"{request} is withdrawn."
    if entries[0].decision == "reject":
        return f"{request} was declined. The reason: {entries[0].reason.rstrip('.')}."
    result = "We are checking that it went through." if entries[0].result == UNKNOWN else entries[0].result
    return f"{request} was approved{' with a change' * (entries[0].decision == 'edit')}. {result}"


def note_origin(thread: Thread, proposal: str, evidence: Sequence[str], told: bool = False) -> None:
    """The outcome goes to the thread on which the request was last made."""
    sql = """INSERT INTO origins VALUES (?, ?, ?, ?, ?) ON CONFLICT (proposal)
             DO UPDATE SET thread = excluded.thread, told = CASE WHEN origins.told = 1 THEN 1 ELSE excluded.told END"""
    thread.records.execute(sql, proposal, thread.customer, thread.name, json.dumps(list(evidence)), int(told))


def origin_of(records: Records, proposal: str) -> tuple[Thread | None, list[str]]:
    """The thread on which a proposal was asked for, and what the tools returned in that turn."""
    for customer, name, evidence in records.query(
        "SELECT customer, thread, evidence FROM origins WHERE proposal = ?", proposal
    ):
        return Thread(records, customer, name), json.loads(evidence)
    return None, []


def tell_outcomes(records: Records) -> None:
    """Tell each customer of a decision that they have not heard of, once."""
    sql = """SELECT o.proposal, o.customer, o.thread FROM origins o JOIN proposals p ON p.id = o.proposal
             WHERE o.told = 0 AND p.status != 'pending'"""
    for proposal, customer, name in records.query(sql):
        # While the lock is held, the action may still be running.
        with records.lock(proposal, wait=False) as free, records.transaction():
            entries = records.ledger(proposal) if free else []
            if (
                entries
                and records.execute("UPDATE origins SET told = 1 WHERE proposal = ? AND told = 0", proposal)
                and entries[0].reviewer != CUSTOMER
            ):
                text = outcome_of(records, records.proposal(proposal))
                Thread(records, customer, name).tell(f"outcome/{proposal}", text, "outcome")
