"""What a customer has said about themselves, kept in their own words after the history has been trimmed.

A model could pick these sentences, at a call a turn. A small one also rewrites them, so code picks them.
"""

import hashlib
import re
from collections.abc import Sequence

from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.store.base import BaseStore

from switchboard.search.keyword import terms
from switchboard.support.views import question

FORMAT = 1  # of a stored note
BUDGET = 240  # characters recalled into one prompt
MAX_NOTES = 200  # in the store, for each customer: the oldest go first

SENTENCE = re.compile(r"(?<=[.?!;])\s+|\n+|,?\s+(?:and|but|so)\s+(?=(?:my|i|what|why|when|how|can)\b)", re.I)
ASKS = re.compile(
    r"\?|^\W*(what|why|when|where|which|who|how|is|are|was|do|does|did|can|could|will|would)\b", re.I
)
TOLD_TO_KEEP = re.compile(r"\b(remember|note|(bear|keep) in mind|for the record|call me|fyi)\b", re.I)
ABOUT_THEM = re.compile(r"^\W*([^,:]{0,30}[,:]\s*|also |btw |by the way )?(my|our|i|we|the best)\b", re.I)
# A request is soon met and a fault is soon mended. Recalled next week, either would contradict the records.
PASSING = re.compile(
    r"\b(want|need|like to|think|can\W?t|cannot|won\W?t|(not|stopped|\w+n\W?t) work\w*|keeps|forgot\w*|"
    r"slow\w*|down|broken|wrong|locked|charged|billed|bills?|refund\w*|instructions?)\b",
    re.I,
)


def statements(text: str) -> list[str]:
    """The sentences of a message that should still be true next week."""
    sentences = [" ".join(sentence.split()) for sentence in SENTENCE.split(text)]
    return [
        sentence
        for sentence in sentences
        if len(sentence) <= BUDGET
        and not ASKS.search(sentence)
        and (TOLD_TO_KEEP.search(sentence) or (ABOUT_THEM.search(sentence) and not PASSING.search(sentence)))
    ]


def recall(notes: Sequence[str], asked: str, budget: int = BUDGET) -> list[str]:
    """The notes that fit the budget, in the order they were said. Those nearest the question get in first."""
    wanted = set(terms(asked))
    chosen = []
    latest_first = notes[::-1]  # the sort is stable, so this breaks ties
    for note in sorted(latest_first, key=lambda note: -len(wanted.intersection(terms(note)))):
        if len(note) <= budget:
            chosen.append(note)
            budget -= len(note)
    return [note for note in notes if note in chosen]


def notes_on(store: BaseStore, customer: str) -> list[str]:
    """All that is kept about a customer, oldest first."""
    items = store.search(("customers", customer), limit=2 * MAX_NOTES)
    return [item.value["text"] for item in sorted(items, key=lambda item: (item.value["number"], item.key))]


def remember(store: BaseStore, customer: str, text: str) -> None:
    """One item a note, so that two conversations at once lose none."""
    namespace = ("customers", customer)
    for note in statements(text):
        items = sorted(store.search(namespace, limit=2 * MAX_NOTES), key=lambda item: item.value["number"])
        number = items[-1].value["number"] + 1 if items else 1
        key = hashlib.sha256(note.lower().encode()).hexdigest()[:16]
        store.put(namespace, key, {"format": FORMAT, "number": number, "text": note})
        for old in [item for item in items if item.key != key][: 1 - MAX_NOTES]:
            store.delete(namespace, old.key)


def forget(store: BaseStore, customer: str) -> int:
    """Delete what is kept about a customer, and say how many notes went."""
    items = store.search(("customers", customer), limit=2 * MAX_NOTES)
    for item in items:
        store.delete(item.namespace, item.key)
    return len(items)


def consult(messages: Sequence[BaseMessage], store: BaseStore | None, customer: str) -> list[str]:
    """What to show a desk beside the latest message: from the store if there is one, or else from the thread."""
    asked = question(messages)
    if store is None:
        said = [note for m in messages[:-1] if isinstance(m, HumanMessage) for note in statements(m.text)]
        notes = list(dict.fromkeys(reversed(said)))[:MAX_NOTES][::-1]
    else:
        notes = notes_on(store, customer)
        remember(store, customer, asked)
    return recall([note for note in notes if note not in asked], asked)
