"""Whether a reply takes up the team's offer. Shown an offer, a small model reads "ok, fair enough" as a yes to it.

So the reply is read again without the offer. That can hold an action back, and never starts one.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from langchain_core.messages import BaseMessage

from switchboard.support.agents import prompting
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import Reader, transcript, with_examples
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.conversation import reading
from switchboard.support.conversation.marks import last_marks, offered
from switchboard.support.routing.classifier import Classifier, load_or_train
from switchboard.support.routing.planning import TRUSTED, Step, acts, full_topic, step
from switchboard.support.routing.router import SURE, Router
from switchboard.support.routing.second_opinion import PROGRESS, WITHDRAW
from switchboard.support.routing.training_data import load_examples

REPLIES = Path(__file__).with_name("replies")  # model-written, a file for each label
SHORT_REPLY = 5  # words: any longer, and a reply to a question may say something of its own
ONLY_A_REMARK = 0.9  # above this, the offer is not made again
NOTED = "noted"  # stands in for the model's "yes" to such a remark


def settled(
    steps: list[Step],
    repairs: dict[str, str],
    messages: Sequence[BaseMessage],
    desks: Sequence[Desk],
    router: Router,
    reader: Reader,
) -> tuple[list[Step], dict[str, str]]:
    """The model's reading, with the offered step added for a yes, and the actions in doubt marked or taken out."""
    last, message = last_marks(messages), prompting.question(messages)
    offer, agrees = last.get("offer", ""), "yes" in repairs
    taken = offer in map(full_topic, steps)
    if not offer or not (agrees or taken):
        return steps, repairs
    actions = [s for s in steps if full_topic(s) == offer or (agrees and acts(full_topic(s), desks))]
    # In "yes, send me a link", the yes is not to the person that every doubtful answer offers.
    if not (taken or offer == WITHDRAW or (actions and offer.startswith(f"{ESCALATION}."))):
        agreed = step(offer, message, offered(messages))
        steps, actions = [*steps, agreed], [*actions, agreed]
    if last.get("status") == "needs_clarification" and not offered(messages):
        return steps, repairs  # "which one?" and "how much?" are no offers
    odds = _classifier(router.classifier.model).probabilities([message])[0]
    wanted = _wants_it_done(message, odds["remarks"], reader)
    # An order such as "send me one" is for no person, unless the router sees one in it.
    person = router.desks(message).get(ESCALATION, 0) >= TRUSTED or (
        wanted and odds["accepts"] > odds["orders"]
    )
    doubted = [found for found in actions if not (person if found["desk"] == ESCALATION else wanted)]
    if not doubted and (wanted or offer != WITHDRAW):
        return steps, repairs
    if odds["remarks"] >= ONLY_A_REMARK:
        steps = [found for found in steps if found not in doubted and found["desk"] != REFUSAL]
    steps = [Step(**{**found, "doubted": True}) if found in doubted else found for found in steps]
    # Either way, they hear that nothing has changed.
    rest = {label: gist for label, gist in repairs.items() if label not in ("yes", "thanks")}
    return steps, (rest | {PROGRESS: ""} if offer == WITHDRAW else rest or {NOTED: ""})


def _wants_it_done(message: str, remark: float, reader: Reader) -> bool:
    """`remark` is the classifier's probability of one. In a long reply, it misses "I'll sleep on it"."""
    if len(message.split()) > SHORT_REPLY and remark < ONLY_A_REMARK:
        rules, *examples = load_prompt("after_an_offer").split("\n\n")
        reply = reader.ask(with_examples(rules, examples, "Meaning:"), transcript([], message))
        for read in reading.parse(reply).requests[:1]:
            if read.label in ("agent", "later"):
                return read.label == "agent"
    return remark < SURE


@cache
def _classifier(embeddings: str) -> Classifier:
    return load_or_train(load_examples(REPLIES), embeddings)
