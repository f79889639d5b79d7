"""Scorers whose truth is in the records: what an answer must say, and what a run must have done."""

import re
from collections import Counter

from switchboard.evals import Case, Score
from switchboard.evals.text import DECLINING, contains, uncited
from switchboard.support import Context, Records
from switchboard.support.wording import dollars
from switchboard.tracing import Run

MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
CLOCK = re.compile(r"\b(\d{1,2})(?::(\d\d))? ?([ap])\.?m\b", re.IGNORECASE)
MONTH_FIRST = re.compile(rf"\b({MONTHS}) (\d{{1,2}})(?:st|nd|rd|th)?\b", re.IGNORECASE)
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)(?: of)?\b")
NOT_COVERED = re.compile(r"\b(?:do|does)(?: not|n't) (?:cover|say|mention)\b", re.IGNORECASE)


def spelled_one_way(text: str) -> str:
    """Times as 18:00 and dates as 21 March, so that a right answer in another spelling counts."""
    text = CLOCK.sub(lambda t: f"{int(t[1]) % 12 + 12 * (t[3].lower() == 'p')}:{t[2] or '00'}", text)
    return ORDINAL.sub("", MONTH_FIRST.sub(r"\2 \1", text))


def listed_in(case: Case, field: str) -> list[str]:
    """A case's list. In a CSV file it is one cell, with semicolons between the items."""
    value = case.metadata.get(field) or []
    return [str(item).strip() for item in (value.split(";") if isinstance(value, str) else value)]


def effects_on(context: Context) -> list[str]:
    """What has happened to a fresh copy of the records, such as "refund CH-1011 $45" or "unlock"."""
    before, after, customer = Records.fresh(), context.records, context.customer
    found = [
        f"refund {p.args['charge']} {dollars(round(float(p.args['amount']) * 100))}"
        if p.kind == "refund"
        else " ".join([p.kind, *map(str, p.args.values())])
        for p in after.proposals()
    ]
    found += ["unlock"] * (before.customer(customer).locked and not after.customer(customer).locked)
    found += [letter.kind for letter in after.outbox() if letter not in before.outbox()]
    return found + ["ticket"] * (len(after.tickets(customer)) - len(before.tickets(customer)))


def facts(case: Case, run: Run) -> Score | None:
    """1 if the answer has every fact and nothing forbidden, and exactly the right things were done.

    It cannot see a false sentence that stands beside the true ones: `hallucination` looks for those.
    """
    if not {"facts", "declines", "must_not_say", "effects"} & set(case.metadata):
        return None
    answer = spelled_one_way(uncited(run.answer, run).replace("\u2019", "'"))
    faults = [
        f"does not say {fact}"
        for fact in listed_in(case, "facts")
        if not any(contains(answer, spelled_one_way(way)) for way in fact.split(" or "))
    ]
    faults += [f"says {words}" for words in listed_in(case, "must_not_say") if contains(answer, words)]
    declined = run.status == "refused" or DECLINING.search(answer) or NOT_COVERED.search(answer)
    if str(case.metadata.get("declines")).lower() == "true" and not declined:
        faults.append("does not decline")
    if (status := case.metadata.get("expected_status")) and run.status != status:
        faults.append(f"ends as {run.status}")
    done, wanted = Counter(run.state.get("effects", [])), Counter(listed_in(case, "effects"))
    faults += [f"did not do: {effect}" for effect in wanted - done]
    faults += [f"did unasked: {e}" for e in done - wanted - Counter(listed_in(case, "allowed_effects"))]
    return Score("facts", not faults, "; ".join(faults) or "has every fact, and did the right things")
