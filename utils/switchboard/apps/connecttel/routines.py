"""What ConnectTel's desks do in code for each topic. No routine acts by itself: `work.act` has the model read first."""

import re
from datetime import timedelta

from switchboard.apps.connecttel.months import month_in
from switchboard.apps.connecttel.policy import REPEAT_DAYS, TODAY
from switchboard.apps.connecttel.proposals import plans_in, service_in, services_in
from switchboard.apps.connecttel.queries import records_of
from switchboard.apps.connecttel.rows import Plan
from switchboard.support.agents import prompting
from switchboard.support.agents.routines import Work
from switchboard.support.conversation.story import story

BILL_GIVEN = re.compile(r"\b([A-Z][a-z]+) bill (?:is|was) \$")  # as `bill_summary` words it
GREETING = "Hello. I can help with your bill, a fault, your plan or your account."
REFUSAL = "I cannot help with that. I can help with your ConnectTel bill, a fault, your plan or your account."
CHANGING = "There is no fee to change plan, and a change starts on the first of the next month."
NOTED = "Thank you, I will keep that in mind."
NOTHING_NOTED = "I have no note of that. Could you tell me again?"


def guides(work: Work) -> None:
    work.look_up("search_guides", query=work.query)


def bill(work: Work) -> None:
    """With no month named, "when was it due?" is about the bill that the last reply gave."""
    last = "".join(message.text for message in prompting.history(work.conversation, turns=1)[-1:])
    given = "".join(BILL_GIVEN.findall(last)[:1])
    work.read(
        "bill_summary", month=month_in(work.detail) or month_in(work.query) or month_in(given) or "latest"
    )


def history(work: Work) -> None:
    if month := month_in(work.detail) or month_in(work.query):
        work.read("bill_summary", month=month)
    work.read("billing_history")


def usage(work: Work) -> None:
    """What another plan allows is in the guides, and not in the customer's records."""
    month = month_in(work.detail) or month_in(work.gist)
    work.read("data_usage", **({"month": month} if month else {}))
    if _not_theirs(work, work.gist):
        guides(work)
    elif _not_theirs(work, prompting.question(work.conversation)):
        # They may think that it is theirs.
        work.read("current_plan")


def _named(work: Work, text: str) -> list[Plan]:
    """By their full names only: "20 gig" is not Home Gig."""
    return [plan for plan in records_of(work.context).plans() if plan.name.lower() in text.lower()]


def _not_theirs(work: Work, text: str) -> bool:
    own = [line.plan for line in records_of(work.context).subscriptions(work.context.customer).values()]
    return any(plan not in own for plan in _named(work, text))


def own_plan(work: Work) -> None:
    work.read("current_plan")


def refund(work: Work) -> None:
    if work.act("request_refund"):
        return
    if any(charge.refunded_cents for charge in records_of(work.context).charges(work.context.customer)):
        work.read("billing_history")  # they may be asking about a refund that they have had
    guides(work)


def line(work: Work) -> None:
    """A fault on the line explains the trouble better than a guide does."""
    service = service_in(work.detail) or service_in(work.query)
    faults = work.read("line_diagnostics").get("faults", [])
    if not faults or service not in (None, *faults):
        guides(work)
    recent = (TODAY - timedelta(days=REPEAT_DAYS)).isoformat()
    tickets = records_of(work.context).tickets(work.context.customer, "technical")
    if any(ticket.opened >= recent and service in (None, service_in(ticket.summary)) for ticket in tickets):
        work.suggest(
            "You have reported this before. Do you want a person to take it over?", "escalation.ticket"
        )


def outage(work: Work) -> None:
    work.read("check_outages")


def _compared(work: Work) -> str | None:
    """Usage, and then the plans. Returns the name of one that fits better, if there is one."""
    named = plans_in(records_of(work.context), work.query)
    service = named[0].service if named else service_in(work.detail) or service_in(work.query) or ""
    if service in ("", "mobile"):
        work.read("data_usage")
    return work.read("compare_plans", service=service).get("better")


def compare(work: Work) -> None:
    better = _compared(work)
    if _not_theirs(work, work.gist):
        work.say(CHANGING)
    elif better and not plans_in(records_of(work.context), work.query):
        work.suggest(f"Do you want me to change you to {better}?", "plans.change")


def change(work: Work) -> None:
    """Usage, then the comparison, then the change."""
    _compared(work)
    wanted, mentioned = [], services_in(work.gist)
    named = dict.fromkeys(plan.service for plan in _named(work, work.gist))
    # One choice for each service that is named: among fewer options it also chooses better.
    for service in named or (mentioned if len(mentioned) == 1 else [""]):
        work.detail = service
        wanted.append(work.act("change_plan"))
    if not any(wanted):
        work.findings[:-1] = []  # they asked about a change, and not for prices
        guides(work)


def any_plan_request(work: Work) -> None:
    """The same order when no router has said what is wanted: the model cannot act before it has both results."""
    _compared(work)
    work.offer("change_plan", "search_guides")


def status(work: Work) -> None:
    if work.read("account_status").get("locked"):
        work.suggest("It stays locked unless you ask. Do you want me to unlock it?", "account.unlock")
    elif work.gist:
        guides(work)  # an account that is not locked leaves most questions about signing in open


def unlock(work: Work) -> None:
    if not work.act("unlock_account"):
        guides(work)


def reset(work: Work) -> None:
    if not work.act("send_reset_link"):
        guides(work)


def recall(work: Work) -> None:
    """What the customer told us is in the prompt already. With nothing there, a model would make it up."""
    if not work.remembered:
        work.say(NOTHING_NOTED)


def note(work: Work) -> None:
    work.say(NOTED)


def ticket(work: Work) -> None:
    """The person who calls back should not have to ask what was said and tried."""
    work.act("open_ticket", summary=story(work.conversation, work.notes))


def greet(work: Work) -> None:
    work.say(GREETING)


def refuse(work: Work) -> None:
    """A fixed reply: a model that never reads the message cannot be talked round by it."""
    work.say(REFUSAL, "refused")
