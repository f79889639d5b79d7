"""The billing desk's tools. They do the arithmetic and say the notable thing first."""

import re
from collections import Counter

from langchain_core.tools import ToolException, tool
from langgraph.prebuilt import ToolRuntime
from pydantic.json_schema import SkipJsonSchema

from switchboard.apps.connecttel.allowances import cap_mb
from switchboard.apps.connecttel.formatting import allowance, charge_name, gigabytes
from switchboard.apps.connecttel.months import month_in, shifted
from switchboard.apps.connecttel.options import refund_options
from switchboard.apps.connecttel.policy import (
    NEXT_FIRST,
    THIS_MONTH,
    THROTTLED_KBPS,
    TODAY,
    TOP_UP_CENTS,
    TOP_UP_GB,
)
from switchboard.apps.connecttel.proposals import check_refund
from switchboard.apps.connecttel.queries import records_of
from switchboard.apps.connecttel.rows import Bill, Charge
from switchboard.support.agents.choosing import changes
from switchboard.support.agents.tool_results import Dollars, Result, Text, as_tool_error, proposed, report
from switchboard.support.approvals.withdrawals import replacing
from switchboard.support.context import Context
from switchboard.support.formatting import day, dollars, listed, month_name

LATEST = re.compile(r"^$|\b(latest|current|recent|newest|now|today|this|last)\b", re.IGNORECASE)


@tool(response_format="content_and_artifact")
def bill_summary(runtime: ToolRuntime[Context], month: Text = "latest") -> Result:
    """One month's bill: total, due date, charges and what changed."""
    bills = records_of(runtime.context).bills(runtime.context.customer)
    if not bills:
        return report("You have no bills yet.")
    wanted = month_in(month) or (max(bills) if LATEST.search(month) else "")
    if wanted not in bills:
        asked, first, last = (m and f"{month_name(m)} {m[:4]}" for m in (wanted, min(bills), max(bills)))
        raise ToolException(f"There is no bill for {asked or 'that month'}. Choose from {first} to {last}.")
    bill, before = bills[wanted], bills.get(shifted(wanted, -1))
    total = f"Your {month_name(wanted)} bill is {dollars(bill.cents)}, {_standing(bill)}."
    plans = [f"{c.description} {dollars(c.cents)}" for c in bill.charges if _is_routine(c.kind, c.duplicate)]
    covers = f"Regular charges: {', '.join(plans)}." if plans else ""
    arrears = _arrears(bills) if wanted == max(bills) else ""
    notes = [*_extras(bill, before), _led_to(bills.get(shifted(wanted, 1))), arrears]
    return report(*_duplicates(bill), total, _change(bill, before), *notes, covers)


def _led_to(after: Bill | None) -> str:
    """The fee for paying one bill late is on the next, where a customer would not look for it."""
    fees = [charge for charge in after.charges if charge.kind == "late_fee"] if after else []
    return "".join(
        f"It led to a late fee of {dollars(c.cents)} on your {month_name(c.month)} bill." for c in fees
    )


def _arrears(bills: dict[str, Bill]) -> str:
    """The latest bill's total would otherwise pass for all that is owed."""
    unpaid = [bill for bill in bills.values() if bill.paid_on is None]
    earlier = [f"{month_name(bill.month)}'s" for bill in unpaid if bill.month != max(bills)]
    owed = dollars(sum(bill.cents for bill in unpaid))
    return f"With {listed(earlier)} still to pay, you owe {owed} in all." if earlier else ""


def _is_routine(kind: str, duplicate: int) -> bool:
    return kind in ("plan", "discount") and not duplicate


def _standing(bill: Bill) -> str:
    if bill.paid_on is None:
        return f"{'overdue since' if bill.due < TODAY.isoformat() else 'due on'} {day(bill.due)}"
    paid = "already paid" if bill.due >= TODAY.isoformat() else f"paid on {day(bill.paid_on)}"
    return f"due on {day(bill.due)} and {paid}"


def _refunded(charge: Charge, wholly: str) -> str:
    return f"of which {dollars(charge.cents - charge.left)} is refunded" if charge.left else wholly


def _duplicates(bill: Bill) -> list[str]:
    return [
        f"You were charged twice for {charge.description}: the duplicate charge is {dollars(charge.cents)}"
        + (f", {_refunded(charge, 'already refunded')}." if charge.refunded_cents else ".")
        for charge in bill.charges
        if charge.duplicate
    ]


def _extras(bill: Bill, before: Bill | None) -> list[str]:
    sentences = []
    for charge in bill.charges:
        if charge.kind in ("plan", "discount"):
            continue
        text = f"It includes {dollars(abs(charge.cents))} {'off ' * (charge.cents < 0)}for {_one(charge.description)}"
        if charge.kind == "late_fee" and before:
            paid = f"was paid late, on {day(before.paid_on)}" if before.paid_on else "is still unpaid"
            text += f", because {month_name(before.month)}'s bill {paid}"
        sentences.append(text + (f" ({_refunded(charge, 'refunded')})." if charge.refunded_cents else "."))
    return sentences


def _one(name: str) -> str:
    return name if name[0].isdigit() and name.endswith("s") else f"the {name}"


def _change(bill: Bill, before: Bill | None) -> str:
    """The difference from the month before. New one-off charges have sentences of their own."""
    if before is None:
        return ""
    name, difference = month_name(before.month), bill.cents - before.cents
    if difference == 0:
        return f"That is the same as {name}."
    now, then = (Counter(charge_name(charge) for charge in each.charges) for each in (bill, before))
    added = [c for c in bill.charges if _is_routine(c.kind, c.duplicate) and charge_name(c) in now - then]
    reasons = [f"{_one(charge_name(charge))} is new" for charge in added]
    reasons += [f"{_one(gone)} ended" for gone in then - now]
    because = f", because {listed(reasons)}" if reasons else ""
    gap = f"{dollars(abs(difference))} {'more' if difference > 0 else 'less'}"
    return f"That is {gap} than {name}'s {dollars(before.cents)}{because}."


@tool(response_format="content_and_artifact")
def billing_history(runtime: ToolRuntime[Context]) -> Result:
    """Totals of past bills, the balance owed and autopay."""
    records, customer = records_of(runtime.context), runtime.context.customer
    bills = list(records.bills(customer).values())
    if not bills:
        return report("You have no bills yet.")
    unpaid = [bill for bill in bills if bill.paid_on is None]
    owed = "All your bills are paid."
    if unpaid:
        parts = listed(f"{month_name(bill.month)}'s bill is {_standing(bill)}" for bill in unpaid)
        owed = f"You owe {dollars(sum(bill.cents for bill in unpaid))}: {parts}."
    totals = ", ".join(f"{month_name(bill.month)} {dollars(bill.cents)}" for bill in reversed(bills))
    paid = next((bill for bill in reversed(bills) if bill.paid_on), None)
    last = (
        f"Our last record of a payment is {dollars(paid.cents)} on {day(str(paid.paid_on))}." if paid else ""
    )
    autopay = "on" if records.customer(customer).autopay else "off, so you pay each bill yourself"
    refunds = [
        f"We refunded {dollars(c.refunded_cents)} of the {charge_name(c)} on your {month_name(c.month)} bill, "
        f"on {day(c.refunded_on)}."
        for c in records.charges(customer)
        if c.refunded_cents and c.refunded_on
    ]
    return report(*refunds, owed, last, f"Your bills: {totals}.", f"Autopay is {autopay}.")


@tool(response_format="content_and_artifact")
def data_usage(runtime: ToolRuntime[Context], month: SkipJsonSchema[str] = "") -> Result:
    """Mobile data used and left this month."""
    records, customer = records_of(runtime.context), runtime.context.customer
    mobile, months = records.subscriptions(customer).get("mobile"), records.usage(customer)
    if mobile is None:
        return report("You have no mobile plan, and home internet has no data cap.")
    if month and month < shifted(THIS_MONTH, -1):  # a routine's argument: no model is shown it
        if month not in months:
            return report(f"I have no record of your data use in {month_name(month)} {month[:4]}.")
        return report(f"In {month_name(month)} you used {gigabytes(months[month].mobile_mb or 0)}.")
    if THIS_MONTH not in months:
        return report("You have used no mobile data this month.")
    used, cap = months[THIS_MONTH].mobile_mb or 0, cap_mb(mobile.plan, months[THIS_MONTH])
    if cap is None:
        now = f"You have used {gigabytes(used)} this month, and your data is unlimited."
    elif used <= cap:
        now = f"You have used {gigabytes(used)} of your {gigabytes(cap)} this month, with {gigabytes(cap - used)} left."
    else:
        now = (
            f"You have used {gigabytes(used)} this month, over your {gigabytes(cap)} cap, so data is slowed to "
            f"{THROTTLED_KBPS} kbps until {day(NEXT_FIRST.isoformat())}. "
            f"A {TOP_UP_GB} GB top-up is {dollars(TOP_UP_CENTS)}."
        )
    before = months.get(shifted(THIS_MONTH, -1))
    return report(now, f"Last month you used {gigabytes(before.mobile_mb or 0)}." if before else "")


@tool(response_format="content_and_artifact")
def current_plan(runtime: ToolRuntime[Context]) -> Result:
    """The customer's plans and their prices."""
    records, customer = records_of(runtime.context), runtime.context.customer
    plans = [line.plan for line in records.subscriptions(customer).values()]
    if not plans:
        return report("You have no plan.")
    names = listed(f"{plan.name} ({allowance(plan)}, {dollars(plan.cents)} a month)" for plan in plans)
    total = f"Together they cost {dollars(sum(plan.cents for plan in plans))}." if len(plans) > 1 else ""
    coming = [
        f"You move to {plan.name} on {day(NEXT_FIRST.isoformat())}."
        for plan in records.coming_plans(customer).values()
        if plan not in plans
    ]
    autopay = f"Autopay is {'on' if records.customer(customer).autopay else 'off'}."
    return report(f"You are on {names}.", total, *coming, autopay)


@changes("refund a charge", refund_options, "billing.refund")
@tool(response_format="content_and_artifact")
def request_refund(runtime: ToolRuntime[Context], charge: Text, amount: Dollars = None) -> Result:
    """Ask to refund a charge. Name it in words, such as "duplicate" or "late fee". Omit amount to refund all of it."""
    records = records_of(runtime.context)
    with as_tool_error(), records.transaction():
        wanted = check_refund(records, runtime.context.customer, charge, amount)
        proposal = replacing(records, wanted, lambda earlier: earlier.args["charge"] == wanted.args["charge"])
    return proposed(proposal, "The money then arrives in 3 to 5 business days.")
