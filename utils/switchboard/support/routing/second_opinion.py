"""A second label for each request. A small model's gist is nearly always right, and its label often is not."""

from collections.abc import Mapping, Sequence

from switchboard.support.agents.desks import Desk
from switchboard.support.app import REFUSAL
from switchboard.support.conversation.reading import ORDER, QUESTION, Request
from switchboard.support.routing.planning import (
    TRUSTED,
    UNLIKELY,
    Step,
    full_topic,
    place,
    search_of,
    step,
    topic_of,
)
from switchboard.support.routing.router import SURE, Router

# Labels of gists that are no desk's.
WITHDRAW = "withdraw"  # takes an earlier request back
PROGRESS = "progress"  # asks what became of an earlier request
OTHER_PERSON = "other_person"  # is about somebody else's account
REMARK = "remark"  # asks for nothing


def reconsidered(read: Step, desks: Sequence[Desk], router: Router) -> list[Step]:
    """The step that the model read, the one that its gist suggests, or both. An action must still be chosen."""
    gist, ours, search = read["gist"], topic_of(read, desks), search_of(read["desk"], desks)
    if not (ours and search and (odds := router.labels_of(gist))):
        return [read]
    acts = {topic.label: topic.acts for desk in desks for topic in desk.topics.values()}
    best = max(odds, key=odds.__getitem__)
    question = _likeliest_question(odds, acts)

    def labelled(label: str) -> Step:
        return place(Request(label, gist, read["detail"]), read["text"], desks, router)

    if ours.acts:
        sure = odds[best] >= TRUSTED
        if QUESTION.match(gist) or (sure and not acts.get(best)):
            return [labelled(question) if question else step(search, read["text"], gist)]
        return [labelled(best) if sure and odds.get(ours.label, 1) < UNLIKELY / 2 else read]
    searches = _searches(read, desks)
    if acts.get(best) and gist.startswith(ORDER) and odds[best] >= (TRUSTED if searches else SURE):
        return [labelled(best)]  # as in "wants Home 500 => plans"
    # "When is my library book due?" is no reason to show the bill.
    off_topic = searches and router.best_guess(read["text"])[0] == REFUSAL
    other = labelled(question) if question and not off_topic else read
    return [read] if topic_of(other, desks) == ours else _together(read, other, desks, router)


def _likeliest_question(odds: Mapping[str, float], acts: Mapping[str, bool]) -> str:
    """Blank in doubt. The actions are left out: "asks when the refund was paid" has only an order's words."""
    asked = {label: p for label, p in odds.items() if not acts.get(label)}
    enough = SURE * sum(asked.values())
    return next((label for label in asked if label in acts and asked[label] > enough), "")


def _together(read: Step, other: Step, desks: Sequence[Desk], router: Router) -> list[Step]:
    """A question about a fee may mean this bill or the rule, so the customer gets both."""
    for records, guide in ((read, other), (other, read)):
        if _searches(guide, desks) and (search := search_of(records["desk"], desks)):
            return [records, step(search, guide["text"], guide["gist"])]
    if other["desk"] == read["desk"]:
        return [read, other]
    return [read if router.desks(read["text"]).get(read["desk"], 0) >= SURE else other]  # two against one


def _searches(found: Step, desks: Sequence[Desk]) -> bool:
    return full_topic(found) == search_of(found["desk"], desks)
