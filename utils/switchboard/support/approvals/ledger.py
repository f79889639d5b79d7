"""Decisions, and the one function that acts on them."""

import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from switchboard import settings
from switchboard.errors import SwitchboardError, Unavailable
from switchboard.support.approvals.actions import Action
from switchboard.support.approvals.guarded import action_for
from switchboard.support.approvals.unfinished import UNKNOWN
from switchboard.support.formatting import listed
from switchboard.support.storage.records import Records
from switchboard.support.storage.rows import Entry, Proposal

LARGEST = 1e15  # past this, a float loses whole units and arithmetic on it may overflow


class Decision(BaseModel):
    """What a reviewer may say. With a plain dict, {"approved": "no"} would approve: "no" is truthy."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: Literal["approve", "edit", "reject"]
    reviewer: str = Field(min_length=1, max_length=100)
    args: dict[str, Any] = {}  # for an edit: the arguments that change
    reason: str = Field("", max_length=1000)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.action == "reject" and not self.reason:
            raise ValueError("a rejection needs a reason")
        if (self.action == "edit") != bool(self.args):
            raise ValueError("an edit needs arguments, and no other decision takes any")
        return self


def what_would_run(records: Records, proposal: Proposal, decision: Decision) -> dict[str, Any] | None:
    """The arguments, checked against the records as they are now. None for a rejection."""
    if decision.action == "reject":
        return None
    action = action_for(records.app, proposal.kind)
    changed = [name for name, value in decision.args.items() if proposal.args.get(name, ...) != value]
    if fixed := [name for name in changed if name not in action.editable]:
        instead = f"change {listed(action.editable, 'or')}" if action.editable else "approve it as it is"
        raise SwitchboardError(f"An edit cannot change {fixed[0]!r}: {instead}, or reject it.")
    if odd := [name for name in changed if _kind(decision.args[name]) != _kind(proposal.args.get(name))]:
        raise SwitchboardError(f"The {odd[0]} must be {_kind(proposal.args.get(odd[0]))}: give another.")
    extra = _if_taken(action.check, proposed=proposal.args)
    return dict(action.check(records, proposal.customer, proposal.args | decision.args, **extra))


def _kind(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "a number" if abs(value) < LARGEST else "too large"  # as is NaN
    return "text" if isinstance(value, str) else f"a {type(value).__name__}"


def _if_taken(function: Callable[..., Any], **keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name in inspect.signature(function).parameters}


def settle(records: Records, proposal_id: str, decision: Decision) -> Entry:
    """Carry out a decision, unless the proposal has one. Returns the entry that stands.

    An effect on the records alone commits with its entry, so a crash leaves both or neither. For any other, the
    entry commits first and says that the outcome is unknown: whatever happens next, nobody can decide it again.
    """
    with records.transaction():
        proposal = records.proposal(proposal_id)
        if earlier := records.ledger(proposal.id):
            return earlier[0]
        args = what_would_run(records, proposal, decision)
        entry = Entry(
            business_key=proposal.business_key,
            proposal=proposal.id,
            kind=proposal.kind,
            customer=proposal.customer,
            decision=decision.action,
            reviewer=decision.reviewer,
            reason=decision.reason,
            proposed=proposal.args,
            ran=args,
            result="Nothing ran." if args is None else UNKNOWN,
            decided_at=datetime.now(UTC).isoformat(),
        )
        action = None if args is None else action_for(records.app, proposal.kind)
        if action and action.touches == "records":
            entry = replace(entry, result=_applying(action, records, entry)())
        records.add_entry(entry)
    if not action or action.touches == "records":
        return entry
    try:
        return carry_out(records, entry)
    except Unavailable:
        raise
    except SwitchboardError:  # nothing was done, so it waits again
        records.remove_entry(entry)
        raise


def carry_out(records: Records, entry: Entry) -> Entry:
    """Run the action of an entry whose outcome is unknown, and write down the outcome if one comes."""
    action = action_for(records.app, entry.kind)
    apply = _applying(action, records, entry)
    try:
        if action.touches == "outside":  # no transaction, which would keep every other writer waiting
            return records.set_result(entry, _within_time(apply))
        with records.transaction():
            return records.set_result(entry, apply())
    except SwitchboardError:
        raise
    except Exception as error:  # its words could hold a key
        logging.getLogger(__name__).warning("%s ended in %s.", entry.proposal, type(error).__name__)
        return entry


def _applying(action: Action, records: Records, entry: Entry) -> Callable[[], str]:
    key = _if_taken(action.apply, idempotency_key=f"{records.app.slug}-{entry.proposal}")
    return partial(action.apply, records, entry.customer, entry.ran, **key)


def _within_time(apply: Callable[[], str]) -> str:
    outcome: Future[str] = Future()

    def run() -> None:
        try:
            outcome.set_result(apply())
        except Exception as error:
            outcome.set_exception(error)

    # Not a pool, whose threads would keep the process from ending while a service hangs.
    threading.Thread(target=run, daemon=True).start()
    return outcome.result(settings.seconds("SWITCHBOARD_ACTION_TIMEOUT", 30))
