"""Whether a message takes back a request that waits. Among every label, a small model misses "I've got cold feet"."""

from collections.abc import Sequence
from enum import IntEnum

from langchain_core.messages import BaseMessage

from switchboard.search.keyword import terms
from switchboard.support.agents import prompting
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import Reader, transcript, with_examples
from switchboard.support.conversation import reading
from switchboard.support.conversation.marks import recent_marks
from switchboard.support.routing.router import SURE, Router
from switchboard.support.routing.second_opinion import WITHDRAW
from switchboard.support.storage.rows import Proposal

# Words that could be said of any request. With another, the gist may be about something else, such as the TV service.
OF_ANY = """after all back cancel change claim customer decide decline downgrade drop earlier give longer money
    new no off plan previous put refuse request retract switch take up upgrade want withdraw"""


class TakenBack(IntEnum):
    """How many say so, of the model's label and the classifier's."""

    NO = 0
    PERHAPS = 1
    YES = 2


def taken_back(
    reader: Reader, router: Router, pending: Sequence[Proposal], messages: Sequence[BaseMessage]
) -> TakenBack:
    """The message is read again beside each of the `pending` requests that the last few replies made."""
    rules, *examples = load_prompt("second_thoughts").split("\n\n")
    instructions = with_examples(rules, examples, "Meaning:")
    made = [{p["id"] for p in marks.get("proposals", [])} for marks in recent_marks(messages)]
    recent = [proposal for proposal in pending if any(proposal.id in ids for ids in made)]
    # After another subject, "forget it" may be about that.
    since = [] if made and made[0] else prompting.history(messages, turns=1)
    said, verdict = transcript(since, prompting.question(messages)), TakenBack.NO
    for proposal in recent[-reading.MAX_REQUESTS :]:
        reply = reader.ask(instructions, f"Request: {prompting.plain(proposal.summary)}\n{said}")
        for read in reading.parse(reply).requests[:1]:
            votes = (read.label == "drop") + (router.labels_of(read.gist).get(WITHDRAW, 0) >= SURE)
            about_it = set(terms(read.gist)) <= set(terms(f"{proposal.summary} {OF_ANY}"))
            verdict = max(verdict, TakenBack(min(votes, TakenBack.YES if about_it else TakenBack.PERHAPS)))
        if verdict is TakenBack.YES:
            break
    return verdict


def repeats(gist: str, pending: Sequence[Proposal]) -> bool:
    """Whether an order has only the verb of a request that waits, as "still wants the refund" has."""
    said, verbs = set(terms(gist)), {verb for proposal in pending for verb in terms(proposal.summary)[:1]}
    return bool(own := said - set(terms(f"{OF_ANY} still keep"))) and own <= verbs
