"""The things that need a person's approval: how each is checked, and what it does."""

from typing import Any

from switchboard.apps.connecttel.policy import NEXT_FIRST
from switchboard.apps.connecttel.proposals import check_plan_change, check_refund, plans_in
from switchboard.apps.connecttel.queries import CarrierRecords
from switchboard.errors import SwitchboardError
from switchboard.support.approvals.actions import Action, Args
from switchboard.support.formatting import day, dollars
from switchboard.support.storage.rows import Proposal

MAX_RESPONSE = 4000  # characters of a response to a chargeback


def _refund(records: CarrierRecords, customer: str, args: Args) -> str:
    cents = round(args["amount"] * 100)
    records.add_refund(args["charge"], cents)
    return f"Refunded {dollars(cents)} for charge {args['charge']}."


def _the_bill(records: CarrierRecords, customer: str, args: Args) -> list[str]:
    """The bill that holds the charge, line by line."""
    bills = records.bills(customer).values()
    bill = next(bill for bill in bills if args["charge"] in [charge.id for charge in bill.charges])
    paid = f"paid on {day(bill.paid_on)}" if bill.paid_on else "not paid yet"
    lines = [
        f"{charge.id}: {charge.description}, {dollars(charge.cents)}"
        + (f" ({dollars(charge.refunded_cents)} refunded)" if charge.refunded_cents else "")
        for charge in bill.charges
    ]
    return ["\n".join([f"The bill of {dollars(bill.cents)}, due on {day(bill.due)}, {paid}", *lines])]


def _the_plans(records: CarrierRecords, customer: str, args: Args) -> list[str]:
    plans = [line.plan for line in records.subscriptions(customer).values()]
    return [f"Has {plan.name}, at {dollars(plan.cents)} a month." for plan in plans]


def _check_plan(records: CarrierRecords, customer: str, args: Args, proposed: Args) -> Args:
    services = {plan.service for text in (args, proposed) for plan in plans_in(records, str(text["plan"]))}
    if len(services) > 1:
        raise SwitchboardError(
            "The customer asked about another service: choose one of its plans, or reject it."
        )
    return check_plan_change(records, customer, str(args["plan"])).args


def _change_plan(records: CarrierRecords, customer: str, args: Args) -> str:
    records.add_plan_change(customer, args["plan"])
    return f"The plan changes to {args['plan']} on {day(NEXT_FIRST.isoformat())}."


def _check_filing(records: CarrierRecords, customer: str, args: Args) -> Args:
    if args["chargeback"] in records.filings():
        raise SwitchboardError(f"A response to {args['chargeback']} is already filed: reject this one.")
    if not isinstance(args["response"], str) or not 0 < len(args["response"].strip()) <= MAX_RESPONSE:
        raise SwitchboardError(f"The response is empty or too long: write 1 to {MAX_RESPONSE:,} characters.")
    return args


def _file(records: CarrierRecords, customer: str, args: Args) -> str:
    records.add_filing(args["chargeback"], args["response"])
    return f"Filed the response to {args['chargeback']}."


def _dispute(proposal: Proposal, model: Any, checkpointer: Any) -> tuple[Any, Any, dict[str, Any]]:
    from switchboard.apps.connecttel.disputes import build_disputes, dispute_thread

    chargeback = str(proposal.args["chargeback"])
    return build_disputes(model, checkpointer), dispute_thread(chargeback), {"chargeback": chargeback}


ACTIONS = {
    "refund": Action(
        ("amount",),
        lambda records, customer, args: check_refund(records, customer, **args).args,
        _refund,
        touches="records",
        evidence=_the_bill,
    ),
    "plan_change": Action(("plan",), _check_plan, _change_plan, touches="records", evidence=_the_plans),
    "dispute": Action(("response",), _check_filing, _file, touches="records", workflow=_dispute),
}
