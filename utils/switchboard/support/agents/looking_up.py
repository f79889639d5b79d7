"""Which page, if any, answers a question. The nearest page is often about something else, so the model reads them."""

from collections.abc import Sequence
from typing import Any

from switchboard.search.documents.corpus import Page
from switchboard.search.retrieval import relevance
from switchboard.support.agents import prompting
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import Reader, meant, with_examples

CLOSE = 0.48  # a cosine; docs/conversation.md has the reason
NOT_COVERED = "I do not know: our guides do not cover that."
IN_DOUBT = "I do not know for certain. This is the nearest that our guides come."

Source = dict[str, str]  # a page's id, title and text


def answer_from(reader: Reader, question: str, pages: Sequence[Source]) -> dict[str, Any]:
    """A finding in a page's own words, to which a small model would add steps. `pages` come best first.

    It is given as the answer only if the model and the search agree on it. Otherwise it is marked as a guess, and the
    search's page leads: where they differ, a small model is the one that is more often wrong.
    """
    picked, first = _pick(reader, question, pages), pages[0]
    close = relevance(question, Page(first["id"], first["title"], first["text"])) >= CLOSE
    if picked is None and not close:
        return {"reply": NOT_COVERED, "unknown": True}
    if picked == first and close:
        return {"reply": first["text"], "sources": [first]}
    guesses = pages[:2] if picked in (None, first) else [first, picked]
    quoted = [f"{page['title']}: {page['text']}" for page in guesses]
    return {"reply": "\n\n".join([IN_DOUBT, *quoted]), "sources": list(guesses), "unknown": True}


def _pick(reader: Reader, question: str, pages: Sequence[Source]) -> Source | None:
    shown = [prompting.plain(" ".join(f"- {page['title']}: {page['text']}".split())) for page in pages]
    rules, *examples = load_prompt("looking_up").split("\n\n")
    asked = "\n".join(["Pages:", *shown, f"Customer: {prompting.plain(' '.join(question.split()))}"])
    reply = reader.ask(with_examples(rules, examples, "Title:"), asked)
    copied = reply.removeprefix("Title:").strip().partition("\n")[0].partition(":")[0]
    titles = {page["title"].partition(":")[0]: page for page in reversed(pages)}
    # It may copy only a title's first word, which several can share. The best of those is then meant.
    begun = (page for page in pages if page["title"].lower().split()[:1] == copied.lower().split())
    return meant(copied, titles) or next(begun, None)
