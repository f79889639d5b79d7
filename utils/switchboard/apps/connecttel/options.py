"""The refunds and plan changes that one customer could mean, for the model to choose among."""

import re

from switchboard.apps.connecttel.formatting import allowance, charge_name
from switchboard.apps.connecttel.months import month_in
from switchboard.apps.connecttel.queries import records_of
from switchboard.apps.connecttel.rows import Charge, Plan
from switchboard.support.agents.choosing import Option
from switchboard.support.context import Context
from switchboard.support.formatting import dollars, month_name

COUNTED = re.compile(r"(?P<count>[2-6]) (?P<things>\D+s)")  # as a bill writes "4 roaming day passes"


def refund_options(context: Context, detail: str) -> list[Option]:
    """Every unusual charge, the latest first, and then one month's plan charges.

    One that cannot be refunded is listed too: the tool then says why not, and no other is taken in its place.
    """
    charges = [charge for charge in records_of(context).charges(context.customer) if charge.cents > 0]
    month = month_in(detail) or max((charge.month for charge in charges), default="")
    unusual = [charge for charge in reversed(charges) if charge.kind != "plan" or charge.duplicate]
    doubled = {(charge.month, charge.description) for charge in unusual}
    usual = [c for c in charges if c.month == month and (c.month, c.description) not in doubled]
    return [option for charge in unusual + usual for option in _refunds(charge)]


def _refunds(charge: Charge) -> list[Option]:
    """The whole charge and, if it counts things, each number of them: a small model cannot multiply."""
    month, args = month_name(charge.month), {"charge": charge.id}
    counted = COUNTED.fullmatch(charge.description)
    name = f"{charge.kind.replace('_', '-')} charge" if counted else charge_name(charge)
    whole = f"refund the {month} {name}, {dollars(charge.cents)} ({charge.id})"
    options = [Option(whole, args, charge.cents / 100)]
    if counted:
        for count in range(1, int(counted["count"])):
            cents = charge.cents * count // int(counted["count"])
            says = f"refund only {count} of the {counted['things']}, {dollars(cents)}"
            options.append(Option(says, args | {"amount": cents / 100}, count=count))
    return options


def plan_options(context: Context, detail: str) -> list[Option]:
    """The plans of the customer's services, or of the one in `detail`. The tool refuses their own plan."""
    held = records_of(context).subscriptions(context.customer)
    services = [detail] if detail in held else held
    plans = [plan for plan in records_of(context).plans() if plan.service in services]
    own = {service: line.plan for service, line in held.items()} | records_of(context).coming_plans(
        context.customer
    )
    plans.sort(key=lambda plan: plan == own[plan.service])
    return [_plan_option(plan, "stay on" if plan == own[plan.service] else "change to") for plan in plans]


def _plan_option(plan: Plan, verb: str) -> Option:
    return Option(f"{verb} {plan.name} ({allowance(plan)}, {dollars(plan.cents)})", {"plan": plan.name})
