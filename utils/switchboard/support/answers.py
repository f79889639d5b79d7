"""Putting an answer together in code: from a desk's findings, and from several desks' answers."""

import re
from collections.abc import Iterable, Sequence

from langchain_core.messages import AIMessage, BaseMessage

from switchboard.search.citations import SOURCES, cite
from switchboard.support.views import uncited
from switchboard.support.work import Finding

# Splits after a sentence and keeps the space, so that joining the pieces gives the text back.
AFTER_SENTENCE = re.compile(r"(?<=[a-zA-Z%)][.!?]\s)|(?<=\d\d[.!?]\s)")
FIGURE = re.compile(r"(\$?)(\d+(?:,\d{3})*(?:\.\d+)?)")
# What a small model copies from its prompt, and the call that it may write when it has no tools.
MARKUP = re.compile(r"</?(?:page|notes|customer_said_earlier)>|^Tool result:|<tool_call>.*", re.MULTILINE)


def without_repeats(texts: Iterable[str]) -> str:
    """The texts as one, each sentence once. Two desks may well report the same record."""
    seen: set[str] = set()
    kept = []
    for text in texts:
        sentences = AFTER_SENTENCE.split(text)
        kept.append("".join(sentence for sentence in sentences if sentence.strip() not in seen).strip())
        seen.update(sentence.strip() for sentence in sentences)
    return " ".join(filter(None, kept))


def checked(reply: BaseMessage, findings: Sequence[Finding], heard: Sequence[str]) -> str:
    """The model's wording or, if it has a figure with no source or was cut off, the records' own.

    A small model reads "Home 100 $40" and writes "$100 for Home".
    A page is long, so it stands in only when the model says nothing.
    """
    wording = MARKUP.sub("", reply.text).strip()
    read = [found for found in findings if "reply" not in found and not found.get("failed")]
    if pages := [source.get("text", "") for found in read for source in found.get("sources", [])]:
        return wording or " ".join(dict.fromkeys(pages))
    if not read:
        return wording
    known = " ".join([*heard, *(found.get("text", "") for found in findings)])
    cut_off = reply.response_metadata.get("finish_reason") == "length"
    if not wording or cut_off or _figures(wording) - _figures(known):
        return " ".join(found["text"] for found in read)
    return wording


def _figures(text: str) -> set[tuple[str, float]]:
    return {(sign, float(number.replace(",", ""))) for sign, number in FIGURE.findall(text)}


def desk_answer(desk: str, wording: str, findings: Sequence[Finding]) -> AIMessage:
    """A desk's last message. What was done is told in the tool's words: a model might say "refunded" too soon."""
    findings = [found for found in findings if not found.get("empty")] or findings
    exact = [found["reply"] for found in findings if "reply" in found]
    if exact and len(exact) == len(findings):
        wording = ""
    sources = [source for found in findings for source in found.get("sources", [])]
    metadata = {
        "status": next((found["status"] for found in findings if "status" in found), "answered"),
        "proposals": [found["proposal"] for found in findings if "proposal" in found],
    }
    text = without_repeats([wording, *exact])
    return AIMessage(cite(text, sources) if wording else text, name=desk, response_metadata=metadata)


def merged(answers: Sequence[AIMessage]) -> AIMessage:
    """One reply from several desks' answers. A model asked to do this drops facts and costs a call."""
    # "I cannot help with that" beside a real answer would only confuse.
    useful = [a for a in answers if a.response_metadata["status"] != "refused"] or answers
    cited = [name for answer in useful for name in answer.text.partition(SOURCES)[2].split(", ") if name]
    text = without_repeats(map(uncited, useful)) + (
        SOURCES + ", ".join(dict.fromkeys(cited)) if cited else ""
    )
    proposals = {p["id"]: p for answer in useful for p in answer.response_metadata.get("proposals", [])}
    status = "waiting_for_approval" if proposals else useful[0].response_metadata["status"]
    return AIMessage(text, response_metadata={"status": status, "proposals": list(proposals.values())})
