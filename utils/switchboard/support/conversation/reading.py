"""What a message asks for. The model writes a line for each request, such as `the bill for January => bill January`.

The few words before the arrow are the gist. Writing them first makes a small model's label better, and they
say in English what "that one" or "la facture" meant.
"""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from switchboard.languages import ENGLISH, LANGUAGES
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import with_examples

ORDER = "wants "  # how the examples begin the gist of an order; that of a question begins "asks"
QUESTION = re.compile(r"asks (?!to |for |if )|wants to know ")  # those three may begin a polite order
MAX_REQUESTS = 3
MAX_LABELS = 12  # of desks: among more, the router chooses better than a small model
LINE = re.compile(r"(?:(?P<language>[A-Z][a-z]+): )?(?P<gist>.*?)\s*=> *(?P<label>\w+) *(?P<detail>.*)")


@dataclass(frozen=True)
class Request:
    label: str
    gist: str
    detail: str = ""  # such as the month
    doubted: bool = field(default=False, compare=False)  # the model may have made it up


@dataclass(frozen=True)
class Reading:
    language: str
    requests: list[Request]  # empty if the model's reply made no sense


def instructions(desks: Sequence[Desk]) -> list[BaseMessage]:
    """The labels of these desks and of any conversation, and then their examples."""
    topics = {topic.label: topic for desk in desks for topic in desk.topics.values()}.values()

    def labels(acts: bool) -> str:
        return "\n".join(f"{topic.label}: {topic.meaning}" for topic in topics if topic.acts == acts)

    plain = [desk for desk in desks if not desk.topics]
    if len(plain) > MAX_LABELS:  # a label that is no desk's leaves the choice to the router
        shown = "\n\n".join(
            d.examples.split("\n\n")[0].replace(f"=> {d.name}", "=> request") for d in plain[:6]
        )
        plain = [Desk("request", "any other question, problem or order", "", examples=shown)]
    others = "".join(f"\n{desk.name}: {desk.description}" for desk in plain)
    blocks = [load_prompt("conversation_examples"), *(desk.examples for desk in desks if desk.topics)]
    blocks += [desk.examples for desk in plain]
    examples = [example for block in blocks for example in block.split("\n\n") if example]
    # Mixed, because a small model leans towards the label of the last examples.
    examples.sort(key=lambda example: hashlib.sha256(example.encode()).digest())
    if double := next((example for example in examples if example.count("=>") > 1), None):
        examples.remove(double)
        examples.insert(-1, double)  # it is slowest to learn that there can be two lines
    rules = load_prompt("reading").format(questions=labels(acts=False) + others, orders=labels(acts=True))
    return with_examples(rules, examples, "|".join(LANGUAGES.values()))


def parse(reply: str, actions: Collection[str] = ()) -> Reading:
    """The model may put two `actions` on one line, as in `=> unlock reset_link`."""
    # It may go on to write examples of its own, which an order with its label on the same line is not.
    order = rf"{ORDER}.*=> *(?:{'|'.join(map(re.escape, actions))})$"
    answer = re.split(rf"(?m)\n(?:\n|Agent:|Earlier customer:|Customer:(?! {order}))", reply)[0]
    answer = re.sub(r"^([A-Z][a-z]+:) (\w+)$", r"\1 \2 => \2", answer)  # it may give a label and no gist
    answer = re.sub(r"^(\w+: (?:asks|wants) [^\n=]*)\n(?!\w+:)", r"\1, ", answer)  # or break a gist in two
    lines = [line for text in answer.splitlines() if (line := LINE.fullmatch(text.strip()))]
    requests: list[Request] = []
    for line in lines:
        label, gist, detail = line["label"].lower(), line["gist"], line["detail"].strip(" .")
        if label in actions and (second := detail.removeprefix("and ")) in actions:
            first, *rest = gist.split(" and ")
            own = (first, ORDER + rest[0].removeprefix(ORDER)) if len(rest) == 1 else (gist, gist)
            requests += map(Request, (label, second), own)
        else:
            # After a question, a line that begins "Customer:" may be the model's idea of their next message.
            ran_on = line["language"] == "Customer" and lines[0]["label"] not in ("yes", *actions)
            requests.append(Request(label, gist, detail, ran_on and line is not lines[0]))
    language = lines[0]["language"] if lines and lines[0]["language"] in LANGUAGES.values() else ENGLISH
    return Reading(language, list(dict.fromkeys(requests))[:MAX_REQUESTS])
