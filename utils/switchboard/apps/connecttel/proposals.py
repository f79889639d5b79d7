"""Refunds and plan changes are only ever proposed. Nothing here moves money or changes a plan.

`check_refund` and `check_plan_change` write nothing, so they can be run again on a reviewer's edit.
"""

import math
import re
from datetime import date, timedelta

from switchboard.apps.connecttel.formatting import SERVICE_NAMES, allowance, charge_name
from switchboard.apps.connecttel.months import month_in
from switchboard.apps.connecttel.policy import NEXT_FIRST, REFUND_DAYS, TODAY
from switchboard.apps.connecttel.queries import CarrierRecords
from switchboard.apps.connecttel.rows import Charge, Plan
from switchboard.errors import SwitchboardError
from switchboard.support.approvals.actions import new_proposal
from switchboard.support.formatting import day, dollars, listed, month_name
from switchboard.support.storage.rows import Proposal

MAX_CHOICES = 3
# For a tool's arguments, such as `charge="duplicate"`. What a customer's message means is the model's to read.
KIND_WORDS = {
    "duplicate": r"duplicat\w*|doubled?|twice|two times|second|repeated",
    "late_fee": r"late|penalty",
    "roaming": r"roam\w*|day pass\w*",
    "top_up": r"top[ -]?ups?",
    "equipment": r"equipment|router|connecthub|connectbox|unreturned",
}
SERVICE_WORDS = {
    "tv": r"tv|television|channels?",
    "internet": r"internet|broadband|wi-?fi|fib(?:re|er)|^home",
    "mobile": r"mobile|phone|cell\w*|sim|data",
}


def _says(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text.replace("_", " "), re.IGNORECASE))


def services_in(text: str) -> list[str]:
    return [service for service, words in SERVICE_WORDS.items() if _says(words, text)]


def service_in(text: str) -> str | None:
    return next(iter(services_in(text)), None)


def plans_in(records: CarrierRecords, text: str) -> list[Plan]:
    """The plans that a text names in full or, failing that, by a last word such as "max"."""
    plans, service = records.plans(), service_in(text)
    return [plan for plan in plans if _says(r"\W*".join(map(re.escape, plan.name.split())), text)] or [
        plan
        for plan in plans
        if service in (None, plan.service)
        and _says(f"{re.escape(plan.name.split()[-1])}|{allowance(plan).removesuffix(' data')}", text)
    ]


def why_not_refundable(charge: Charge) -> str | None:
    name = f"The {charge_name(charge)} on your {month_name(charge.month)} bill"
    if charge.cents <= 0:
        return f"{name} is money off, so there is nothing to refund."
    if not charge.left:
        return f"{name} has already been refunded ({dollars(charge.cents)})."
    if date.fromisoformat(charge.issued) < TODAY - timedelta(days=REFUND_DAYS):
        return f"{name} is more than {REFUND_DAYS} days old, so it cannot be refunded."
    return None


def find_charge(records: CarrierRecords, customer: str, text: str) -> Charge:
    """The one refundable charge of this customer's that an id or a few words describe."""
    charges = records.charges(customer)
    matches = _matching(records, charges, text)
    refundable = [charge for charge in matches if not why_not_refundable(charge)]
    if len(refundable) == 1:
        return refundable[0]
    if refundable:
        raise SwitchboardError(f"Several charges match. Which one do you mean: {_choices(refundable)}?")
    if matches:
        raise SwitchboardError(why_not_refundable(matches[-1]))
    others = [charge for charge in charges if not why_not_refundable(charge)]
    hint = f" Do you mean {_choices(others)}?" if others else ""
    raise SwitchboardError(f"There is no such charge on your bills.{hint}")


def _matching(records: CarrierRecords, charges: list[Charge], text: str) -> list[Charge]:
    """Every clue must hold, so "the duplicate Mobile Plus charge" never settles for an ordinary one."""
    if number := re.search(r"\bch\W?(\d+)\b|^\W*(\d{4})\W*$", text, re.IGNORECASE):
        return [charge for charge in charges if charge.id == f"CH-{number[1] or number[2]}"]
    kinds = [kind for kind, words in KIND_WORDS.items() if _says(words, text)]
    month, service = month_in(text), service_in(text)
    plans = [plan.name for plan in plans_in(records, text)]
    if not plans and not kinds:
        plans = [plan.name for plan in records.plans() if plan.service == service]
    if not (kinds or plans or month):
        return []
    return [
        charge
        for charge in charges
        if month in (None, charge.month)
        and all(charge.duplicate if kind == "duplicate" else charge.kind == kind for kind in kinds)
        and (not plans or charge.description in plans or (kinds and charge.kind != "plan"))
    ]


def _choices(charges: list[Charge]) -> str:
    """The likeliest few: unusual charges before plan fees, and recent before old."""
    ranked = sorted(charges, key=lambda c: (bool(c.duplicate) or c.kind != "plan", c.month), reverse=True)
    names = [f"{c.id} ({month_name(c.month)} {charge_name(c)}, {dollars(c.cents)})" for c in ranked]
    return listed(names[:MAX_CHOICES] + ["another"] * (len(names) > MAX_CHOICES), "or")


def check_refund(
    records: CarrierRecords, customer: str, charge: str, amount: float | None = None
) -> Proposal:
    """The proposal for this refund, not yet stored. `amount` is in dollars; None is all that is left."""
    found = find_charge(records, customer, charge)
    if amount is None:
        amount = found.left / 100
    is_number = isinstance(amount, int | float) and not isinstance(amount, bool)
    if not (is_number and 0.01 <= amount <= found.left / 100):
        raise SwitchboardError(
            f"A refund of the {charge_name(found)} must be above $0 and at most {dollars(found.left)}: "
            "leave the amount out to refund all of it."
        )
    cents = round(amount * 100)
    if not math.isclose(cents, amount * 100):
        raise SwitchboardError(f"{amount} is not a whole number of cents: give at most two decimal places.")
    summary = f"refund {dollars(cents)} for the {charge_name(found)} on the {month_name(found.month)} bill"
    # The rest is a new request.
    subject = f"{found.id}:{found.refunded_cents}" if found.refunded_cents else found.id
    return new_proposal("refund", subject, customer, {"charge": found.id, "amount": cents / 100}, summary)


def check_plan_change(records: CarrierRecords, customer: str, plan: str) -> Proposal:
    """The proposal for this plan change, not yet stored."""
    held = {service: line.plan for service, line in records.subscriptions(customer).items()}
    coming, named = records.coming_plans(customer), plans_in(records, plan)
    if len(named) == 1 and coming.get(named[0].service) not in (None, named[0]):
        held |= {named[0].service: coming[named[0].service]}  # so that a change can be changed back
    new = [found for found in named if found not in held.values()]  # as in "from Mobile Plus to Mobile Max"
    if named and not new:
        raise SwitchboardError(f"You are already on {named[0].name}: name another plan to change to.")
    if len(new) != 1:
        offered = [p.name for p in records.plans() if p.service in held and p not in held.values()]
        raise SwitchboardError(f"Which plan do you want: {listed(offered, 'or')}?")
    target, starts = new[0], day(NEXT_FIRST.isoformat())
    if target.service not in held:
        raise SwitchboardError(
            f"You have no {SERVICE_NAMES[target.service]} plan to change: ask for a person to add the service."
        )
    if coming.get(target.service) == target:
        raise SwitchboardError(f"Your change to {target.name} is already approved, for {starts}.")
    summary = (
        f"change from {held[target.service].name} to {target.name} "
        f"({dollars(target.cents)} a month) on {starts}"
    )
    # With the count in the key, a customer who has changed their mind twice can have their first choice.
    earlier = sum(change.service == target.service for change in records.plan_changes(customer))
    subject = f"{customer}:{target.name}:{NEXT_FIRST}:{earlier}"
    return new_proposal("plan_change", subject, customer, {"plan": target.name}, summary)
