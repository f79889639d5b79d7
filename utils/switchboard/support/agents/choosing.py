"""Which action, if any, the customer has asked for. The model picks among options, and code checks the pick."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from langchain_core.tools import BaseTool

from switchboard.search.keyword import terms
from switchboard.support.agents import prompting
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import WORD, Reader, meant, with_examples
from switchboard.support.context import Context

PART = re.compile(r"\$(?P<dollars>\d+(?:\.\d\d?)?)|(?P<half>half)")
COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


@dataclass(frozen=True)
class Option:
    """One thing that a tool could do for this customer. `says` finishes "Do you want me to …?"."""

    says: str
    args: dict[str, Any] = field(default_factory=dict)
    whole: float | None = None  # dollars, where the customer may ask for a part: that becomes `amount`
    count: int | None = None  # how many things it is for, which the customer must have said


class Unchosen(Enum):
    NONE = "none"  # the customer has not asked for it
    WHICH = "which"  # they have, without saying which
    HOW_MUCH = "how much"  # they want a part, without saying how large
    OTHER = "other"  # they want one of the things that the action is `unlike`
    NONSENSE = "nonsense"  # the model's reply was no choice at all


Options = Callable[[Context, str], list[Option]]  # from the customer, and a detail such as the month


def changes(
    says: str, options: Options | None = None, topic: str = "", unlike: Sequence[str] = ()
) -> Callable[[BaseTool], BaseTool]:
    """Mark a tool as an action: it runs only if the model reads that the customer asked for it.

    `says` names the action, and `options` lists the ways to do it, from the customer's records. `topic` is
    the router's label for it, which stands in for the reading when the model is scripted. `unlike` names
    requests that sound like it: a small model takes the nearest option, so it needs a nearer one to take.
    """
    marks = {"changes": says, "options": options, "topic": topic, "unlike": list(unlike)}

    def mark(tool: BaseTool) -> BaseTool:
        tool.metadata = (tool.metadata or {}) | marks
        return tool

    return mark


def is_action(tool: BaseTool) -> bool:
    return "changes" in (tool.metadata or {})


def as_called(tool: BaseTool, args: dict[str, Any]) -> Option:
    """The one option that a call with these arguments is. Any tool has one, marked or not."""
    marks = tool.metadata or {}
    says = marks.get("changes") or f"{tool.name.replace('_', ' ')} ({tool.description.rstrip('.')})"
    values = ", ".join(str(value) for value in args.values() if value)
    if is_action(tool) and not marks["options"]:
        return Option(f"{says} ({values})" if values and marks.get("plain") else says, args)
    return Option(f"{says}: {values}" if values else says, args)


def unlike(tool: BaseTool) -> list[str]:
    return (tool.metadata or {}).get("unlike", [])


def options_of(tool: BaseTool, args: dict[str, Any], context: Context, detail: str) -> list[Option]:
    listing = (tool.metadata or {}).get("options")
    return listing(context, detail) if listing and not args else [as_called(tool, args)]


def names(text: str, option: Option) -> bool:
    """Whether the text has every argument of the option."""
    return bool(option.args) and all(str(value).lower() in text.lower() for value in option.args.values())


def _reworded(copied: str, option: Option) -> bool:
    """Whether the model finished an option in the customer's words: it begins alike, or has its verb and arguments."""
    said, says = copied.lower().split(), option.says.lower().split()
    return said[:3] == says[:3] or (said[:1] == says[:1] and names(copied, option))


def _within(copied: str, options: Sequence[Option], request: str) -> Option | None:
    """The one option that the model wrote loosely, as in "change to Home 100 and TV Basic".

    It must keep an option's verb, or repeat the request's: "not Mobile Max" names a plan too.
    """
    said = WORD.findall(copied.lower())
    spelled = [option for option in options if set(WORD.findall(option.says.lower())) <= set(said)]
    fitting = spelled or [option for option in options if names(copied, option)]
    if len(fitting) != 1:
        return None
    repeated = request.lower().startswith(f"in short: wants to {copied.strip().lower()}")
    return fitting[0] if repeated or any(o.says.lower().split()[:1] == said[:1] for o in options) else None


def _shortened(copied: str, options: Sequence[Option]) -> Option | None:
    """The one option that the model copied with a few words left out, such as the month or the price."""
    said = set(WORD.findall(copied.lower()))
    words = [set(WORD.findall(option.says.lower())) for option in options]
    fitting = [
        option
        for option, own in zip(options, words, strict=True)
        if said < own and len(own - said) <= max(1, len(own) // 4)
    ]
    return fitting[0] if len(fitting) == 1 and len(said) > 2 else None


def _part_of_one(options: Sequence[Option], transcript: str) -> bool:
    """Whether the request is for a part of one charge that it names. Then only the amount is missing."""
    named = [option for option in options if option.whole and _agrees(option, options, transcript)]
    return len(named) == 1 and bool(re.search(r"\bpart(?:ial)?\b", transcript.splitlines()[-1]))


def choose(
    reader: Reader, transcript: str, options: Sequence[Option], others: Sequence[str] = (), prompt: str = ""
) -> Option | Unchosen:
    """The model copies an option out. Asked for its letter, a small one picks the letter that it saw last."""
    menu = [f"- {prompting.plain(says)}" for says in [*(option.says for option in options), *others]]
    rules, *examples = load_prompt(prompt or "choosing").split("\n\n")
    reply = reader.ask(with_examples(rules, examples, "Answer:"), "\n".join(["Options:", *menu, transcript]))
    copied, _, rest = reply.removeprefix("Answer:").strip().partition("\n")[0].partition("|")
    if (word := copied.strip(' ."').lower()) in ("none", "which"):
        return Unchosen.HOW_MUCH if word == "which" and _part_of_one(options, transcript) else Unchosen(word)
    if meant(copied, {other: other for other in others}):
        return Unchosen.OTHER
    option = meant(copied, {prompting.plain(option.says): option for option in options})
    if option is None and len(options) == 1 and _reworded(f"{copied} {rest}", options[0]):
        option = options[0]
    fixed = [option for option in options if not (option.whole or option.count)]  # a refund must be exact
    option = option or _within(copied, fixed, transcript.splitlines()[-1])
    option = option or _shortened(copied, options)
    if option is None:
        return Unchosen.NONSENSE
    return _sized(option, rest) if _agrees(option, options, transcript) else Unchosen.WHICH


def _agrees(option: Option, options: Sequence[Option], transcript: str) -> bool:
    """Whether a pick that moves money fits the request's gist, where there is one, or else its words.

    Told "I was abroad for 3 days", a small model refunds 3 of the 4 days. Lacking its words, it takes the last option.
    """
    request = transcript.splitlines()[-1]
    if option.count is not None:
        spellings = {str(option.count), *COUNTS[option.count : option.count + 1]}
        message = transcript.rpartition("Customer:")[2].lower()
        ordered = re.findall(
            rf"\b{re.escape(option.says.split()[0])}(?: \w+){{1,4}}", message
        )  # "refund the other two"
        counted = not spellings.isdisjoint(WORD.findall(" ".join([request.lower(), *ordered])))
        amounts = [set(PART.findall(text)) for text in (message, request) if PART.search(text)]
        return counted or set(PART.findall(option.says)) in amounts  # an amount will do for a count
    if option.whole is None:
        return True
    asked = set(terms(request))
    shared = asked.intersection(terms(option.says))
    return not any(shared < asked.intersection(terms(other.says)) for other in options if other.whole)


def _sized(option: Option, rest: str) -> Option | Unchosen:
    """`rest` is what the model wrote after the option, such as "only $15"."""
    if option.whole is None:
        return option
    if not (part := PART.search(rest)):
        return Unchosen.HOW_MUCH if rest.split()[:1] == ["only"] else option
    amount = round(option.whole / 2, 2) if part["half"] else float(part["dollars"])
    return replace(option, args=option.args | {"amount": amount})
