"""What ConnectTel's desks do in code for each topic. A routine that offers no tool costs one model call at most."""

import re

from switchboard.errors import SwitchboardError
from switchboard.support.months import month_in
from switchboard.support.proposals import find_charge, names_a_charge, plans_in, service_in
from switchboard.support.work import Work

# In "up from last month", the month is not the one being asked about.
COMPARISON = re.compile(r"\b(since|(up|down|changed?|different) from)\b[^.?!]*", re.IGNORECASE)
PAYMENT = re.compile(r"\b(auto[ -]?pay\w*|owe|owing|balance|overdue|unpaid)\b", re.IGNORECASE)
AMOUNT = re.compile(r"\$\s*(\d+(?:\.\d+)?)|\b(\d+(?:\.\d+)?) ?(?:dollars|bucks|usd)\b", re.IGNORECASE)
PART = re.compile(r"\b(half|part|partial\w*|some of|percent)\b|%", re.IGNORECASE)

GREETING = "Hello. I can help with your bill, a fault, your plan or your account."
REFUSAL = "I cannot help with that. I can help with your ConnectTel bill, a fault, your plan or your account."
NOTED = "Thank you, I will keep that in mind."
NOTHING_NOTED = "I have no note of that. Could you tell me again?"


def guides(work: Work) -> None:
    work.read("search_guides", query=work.text)


def bill(work: Work) -> None:
    work.read("bill_summary", month=month_in(COMPARISON.sub("", work.text)) or "latest")
    if PAYMENT.search(work.text):
        work.read("billing_history")


def history(work: Work) -> None:
    if month := month_in(COMPARISON.sub("", work.text)):
        work.read("bill_summary", month=month)
    if not month or PAYMENT.search(work.text):
        work.read("billing_history")


def usage(work: Work) -> None:
    work.read("data_usage")


def own_plan(work: Work) -> None:
    work.read("current_plan")


def refund(work: Work) -> None:
    """Propose the refund when the words leave no doubt. For "refund it" or "half of it", the model reads them."""
    records, customer = work.context.records, work.context.customer
    if names_a_charge(records, work.text) and not PART.search(work.text):
        try:
            charge = find_charge(records, customer, work.text)
        except SwitchboardError:
            return work.act("request_refund", charge=work.text)  # the tool says why not, or asks which
        if all(round(float(a or b) * 100) == charge.cents for a, b in AMOUNT.findall(work.text)):
            return work.act("request_refund", charge=charge.id)
    bill(work)
    work.offer("request_refund")


def line(work: Work) -> None:
    """A fault on the line explains the trouble better than a guide does."""
    faults = work.read("line_diagnostics").get("faults", [])
    if not faults or service_in(work.text) not in (None, *faults):
        guides(work)


def outage(work: Work) -> None:
    work.read("check_outages")


def compare(work: Work) -> None:
    work.read("data_usage")
    named = plans_in(work.context.records, work.text)
    work.read("compare_plans", service=named[0].service if named else service_in(work.text) or "")


def change(work: Work) -> None:
    """Usage, then the comparison, then the change. With no plan named, the customer gets advice instead."""
    compare(work)
    if named := plans_in(work.context.records, work.text):
        work.act("change_plan", plan=" or ".join(plan.name for plan in named))


def any_plan_request(work: Work) -> None:
    """The same order when no router has said what is wanted: the model cannot act before it has both results."""
    compare(work)
    work.offer("change_plan", "search_guides")


def status(work: Work) -> None:
    work.read("account_status")


def unlock(work: Work) -> None:
    work.act("unlock_account")


def reset(work: Work) -> None:
    work.act("send_reset_link")


def recall(work: Work) -> None:
    """What the customer told us is in the prompt already. With nothing there, a model would make it up."""
    if not work.remembered:
        work.say(NOTHING_NOTED)


def note(work: Work) -> None:
    work.say(NOTED)


def ticket(work: Work) -> None:
    """The person who calls back should not have to ask what the other desks found."""
    work.act("open_ticket", summary=" ".join([work.text, *work.notes]))


def greet(work: Work) -> None:
    work.say(GREETING)


def refuse(work: Work) -> None:
    """A fixed reply: a model that never reads the message cannot be talked round by it."""
    work.say(REFUSAL, "refused")
