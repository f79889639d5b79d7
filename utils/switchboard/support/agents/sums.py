"""What a page's daily rate comes to for the customer's days. A small model cannot multiply."""

import re
from dataclasses import replace

from switchboard.search.documents.corpus import Page
from switchboard.support.agents.choosing import COUNTS
from switchboard.support.formatting import dollars

RATE = re.compile(r"\$(\d{1,5}(?:\.\d\d)?) (?:a|per|for each) day\b")
DAYS = re.compile(rf"(?<![\w.,-])(\d{{1,3}}|{'|'.join(COUNTS)})[ -]days?\b(?! ago)")


def with_total(page: Page, question: str) -> Page:
    """The page and a last sentence with the sum, if it has one rate and the question one number of days."""
    rates = set(RATE.findall(page.text))
    counts = {COUNTS.index(said) if said in COUNTS else int(said) for said in DAYS.findall(question.lower())}
    if len(rates) != 1 or len(counts) != 1 or (days := counts.pop()) < 2:
        return page
    total = dollars(days * round(float(rates.pop()) * 100))
    return replace(page, text=f"{page.text} At that rate, {days} days come to {total}.")
