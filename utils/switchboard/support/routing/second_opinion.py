"""A second label for each request. A small model's gist is nearly always right, and its label often is not."""

from collections.abc import Sequence

from switchboard.support.agents.desks import Desk
from switchboard.support.app import REFUSAL
from switchboard.support.conversation.reading import ORDER, QUESTION, Request
from switchboard.support.routing.planning import TRUSTED, UNLIKELY, Step, place, search_of, step, topic_of
from switchboard.support.routing.router import SURE, Router

# Two labels of gists that are no desk's.
PROGRESS = "progress"  # asks what became of an earlier request
REMARK = "remark"  # asks for nothing


def reconsidered(read: Step, desks: Sequence[Desk], router: Router) -> list[Step]:
    """The step that the model read, the one that its gist suggests, or both."""
    gist, ours, search = read["gist"], topic_of(read, desks), search_of(read["desk"], desks)
    if not (ours and search and (odds := router.labels_of(gist))):
        return [read]
    acts = {topic.label: topic.acts for desk in desks for topic in desk.topics.values()}
    best = max(odds, key=odds.__getitem__)
    sure = odds[best] >= TRUSTED

    def labelled(label: str) -> Step:
        return place(Request(label, gist, read["detail"]), read["text"], desks, router)

    if ours.acts and not gist.startswith(QUESTION) and (acts.get(best) or not sure):
        return [labelled(best) if sure and odds.get(ours.label, 1) < UNLIKELY / 2 else read]
    # As in "wants Home 500 => plans". It still runs only if the model then chooses it.
    if (
        acts.get(best)
        and gist.startswith(ORDER)
        and odds[best] >= (TRUSTED if _searches(read, desks) else SURE)
    ):
        return [labelled(best)]
    # "Asks when the refund was paid" has an order's words, and is a question.
    asked = {label: p for label, p in odds.items() if not acts.get(label)}
    label = next(
        (label for label in asked if label in acts and asked[label] > SURE * sum(asked.values())), ""
    )
    other = labelled(label) if label else step(search, read["text"], gist) if ours.acts else read
    if ours.acts:
        return [other]
    # "When is my library book due?" is no reason to show the bill.
    off_topic = _searches(read, desks) and router.best_guess(read["text"])[0] == REFUSAL
    if off_topic or topic_of(other, desks) == ours:
        return [read]
    return _together(read, other, desks, router)


def _together(read: Step, other: Step, desks: Sequence[Desk], router: Router) -> list[Step]:
    """A question about a fee may mean this bill or the rule, so the customer gets both."""
    for records, guide in ((read, other), (other, read)):
        if _searches(guide, desks) and (search := search_of(records["desk"], desks)):
            return [records, step(search, guide["text"], guide["gist"])]
    if other["desk"] == read["desk"]:
        return [read, other]
    return [read if router.desks(read["text"]).get(read["desk"], 0) >= SURE else other]  # two against one


def _searches(found: Step, desks: Sequence[Desk]) -> bool:
    return f"{found['desk']}.{found['topic']}" == search_of(found["desk"], desks)
