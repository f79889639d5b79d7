"""From a route to jobs: which desks work at once, which wait for another, and when a person is called in."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import TypedDict

from switchboard.support.context import Context
from switchboard.support.policy import TODAY
from switchboard.support.proposals import service_in
from switchboard.support.router import Task

ESCALATION = "escalation"
FAULTS = ("technical.line", "technical.guide")
REPEAT_DAYS = 30
AGAIN = re.compile(
    r"\b(again|still|same (problem|issue|thing)|(did|does)\s?n\W?o?t (help|fix))\b", re.IGNORECASE
)
# "Check if it is locked" asks a question and sets no condition.
CONDITION = re.compile(r"(?:^|[.?!,;:]\s*|\b(?:and|but|only)\s+)if\b|\b(?:unless|otherwise)\b", re.IGNORECASE)


class Job(TypedDict):
    desk: str
    tasks: list[dict[str, str]]  # each has a topic, such as "usage", and its part of the message
    wave: int  # jobs of one wave run together, and see the answers of earlier waves
    conditional: bool


def plan(message: str, tasks: Sequence[Task]) -> list[Job]:
    """One job a desk, in the order in which their answers are given."""
    desks = sorted(dict.fromkeys(task.desk for task in tasks), key=lambda desk: desk == ESCALATION)
    conditional = bool(CONDITION.search(message))
    return [
        Job(
            desk=desk,
            tasks=[{"topic": t.topic.partition(".")[2], "text": t.text} for t in tasks if t.desk == desk],
            wave=index if conditional or desk == ESCALATION else 0,
            conditional=conditional and index > 0,
        )
        for index, desk in enumerate(desks)
    ]


def is_repeat(message: str, tasks: Sequence[Task], previous: Sequence[Task], context: Context) -> bool:
    """Whether a fault has come back: in this conversation, or after a recent ticket on the same service."""
    faults = [task for task in tasks if task.topic in FAULTS]
    if faults and AGAIN.search(message) and any(task.topic in FAULTS for task in previous):
        return True
    services = {service_in(task.text) for task in faults if task.topic == FAULTS[0]} - {None}
    return any(
        service_in(ticket.summary) in services
        and date.fromisoformat(ticket.opened) >= TODAY - timedelta(days=REPEAT_DAYS)
        for ticket in context.records.tickets(context.customer, "technical")
    )
