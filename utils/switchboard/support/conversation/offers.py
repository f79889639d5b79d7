"""Whether a reply takes up the team's offer. Shown an offer, a small model reads "ok, fair enough" as a yes to it.

So a classifier reads the reply alone. It can hold an action back, and never starts one.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from langchain_core.messages import BaseMessage

from switchboard.support.agents import prompting
from switchboard.support.agents.desks import Desk
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.conversation.marks import last_marks, offered
from switchboard.support.routing.classifier import Classifier, load_or_train
from switchboard.support.routing.planning import TRUSTED, Step, acts, full_topic, step
from switchboard.support.routing.router import Router
from switchboard.support.routing.second_opinion import PROGRESS, WITHDRAW
from switchboard.support.routing.training_data import load_examples

REPLIES = Path(__file__).with_name("replies")  # model-written, a file for each label
ACCEPTED = 0.6  # below this, the customer is asked again
ONLY_A_REMARK = 0.9  # above this, they are not
NOTED = "noted"  # stands in for the model's "yes" to such a remark


def settled(
    steps: list[Step],
    repairs: dict[str, str],
    messages: Sequence[BaseMessage],
    desks: Sequence[Desk],
    router: Router,
) -> tuple[list[Step], dict[str, str]]:
    """The model's reading, with the offered step added, marked as doubted or taken out."""
    last, message = last_marks(messages), prompting.question(messages)
    offer = last.get("offer", "")
    agrees, person = "yes" in repairs, offer.partition(".")[0] == ESCALATION
    taken = [found for found in steps if full_topic(found) == offer]
    others = [found for found in steps if full_topic(found) != offer]
    if not offer or not (agrees or (person and taken)):
        return steps, repairs
    # In "yes, send me a link", the yes is not to the person that every doubtful answer offers.
    if not taken and offer != WITHDRAW and not (person and any(acts(full_topic(s), desks) for s in others)):
        taken = [step(offer, message, offered(messages))]
    odds = _classifier(router.classifier.model).probabilities([message])[0]
    if person:  # an order is then for something else, unless the router sees a person in it
        accepts = odds["accepts"] >= ACCEPTED or router.desks(message).get(ESCALATION, 0) >= TRUSTED
    else:
        accepts = odds["accepts"] + odds["orders"] >= ACCEPTED
    asked_which = last.get("status") == "needs_clarification" and not offered(messages)
    if accepts or asked_which:
        return others + taken, repairs
    rest = {label: gist for label, gist in repairs.items() if label != "yes"}
    if offer == WITHDRAW:
        return steps, rest | {PROGRESS: ""}  # they hear that it still waits
    if odds["remarks"] >= ONLY_A_REMARK and all(found["desk"] == REFUSAL for found in others):
        return [], rest if set(rest) - {"thanks"} else {NOTED: ""}
    return others + [Step(**{**found, "doubted": True}) for found in taken], rest


@cache
def _classifier(embeddings: str) -> Classifier:
    return load_or_train(load_examples(REPLIES), embeddings)
