"""Putting an answer together in code: from a desk's findings, and from several desks' answers."""

import re
from collections.abc import Iterable, Sequence

from langchain_core.messages import AIMessage, BaseMessage

from switchboard.models.provenance import provenance
from switchboard.search.citations import SOURCES, cite
from switchboard.search.keyword import terms
from switchboard.support.agents.looking_up import IN_DOUBT, NOT_COVERED
from switchboard.support.agents.prompting import uncited
from switchboard.support.agents.routines import Finding, Work

# Splits after a sentence and keeps the space, so that joining the pieces gives the text back.
AFTER_SENTENCE = re.compile(r"(?<=[a-zA-Z%)][.!?]\s)|(?<=\d\d[.!?]\s)")
FIGURE = re.compile(r"(\$?)(\d+(?:,\d{3})*(?:\.\d+)?)")
NAME = re.compile(r"(?<=\w )[A-Z]\w+")
# What a small model copies from its prompt, and the call that it may write when it has no tools.
MARKUP = re.compile(
    r'</?(?:page|notes|customer_said_earlier)>|^Tool result:|<tool_call>.*|\{"name".*', re.MULTILINE
)
ASK_FOR_A_PERSON = "If you ask for a person, I will open a ticket."
JOINING = """also amount because been cause cost current currently has have includes month now only per plan price
    result so total us we"""
DOES_NOT_SAY = re.compile(
    r"\bI (?:do not|don't|could not|couldn't) (?:know|find|have)|(?:not|n't) (?:mention|specify)"
)


def without_repeats(texts: Iterable[str]) -> str:
    """The texts as one, each sentence once. Two desks may well report the same record."""
    texts = list(texts)
    # One "I do not know" is enough, and the one that goes on to quote a page says more.
    seen = {NOT_COVERED} if any(IN_DOUBT in text for text in texts) else set()
    kept = []
    for text in texts:
        sentences = AFTER_SENTENCE.split(text)
        kept.append("".join(sentence for sentence in sentences if sentence.strip() not in seen).strip())
        seen.update(sentence.strip() for sentence in sentences)
    return ("\n\n" if any("\n\n" in text for text in kept) else " ").join(filter(None, kept))


def to_tell(work: Work) -> list[Finding]:
    """What a routine found that the customer should hear."""
    exact = [found for found in work.findings if "reply" in found]
    if any("proposal" in found for found in exact):
        return exact  # what was read on the way to an action needs no retelling
    if work.chose:  # its model call is spent, so the records and pages speak for themselves
        read = [found | {"reply": _own_words(found)} for found in work.findings if "reply" not in found]
        # "Nothing found" must stay if it is all that there is, or the model would answer from memory.
        return read + [found for found in exact if not found.get("empty")] or exact
    return work.findings


def _own_words(found: Finding) -> str:
    pages = [source.get("text", "") for source in found.get("sources", [])]
    return pages[0] if pages else found["text"]


def checked(reply: BaseMessage, findings: Sequence[Finding], heard: Sequence[str]) -> str:
    """The model's wording if its sources bear it out, or else their own.

    A small model reads "Home 100 $40" and writes "$100 for Home", or says that a charge "has been dealt with".
    So no model may add a figure, and the local one may add no word but those that join facts up.
    """
    wording = MARKUP.sub("", reply.text).strip()
    read = [found for found in findings if "reply" not in found and not found.get("failed")]
    local = provenance(reply).seconds is not None
    if local and not read:  # told that an action failed, it may still say that it is done
        read = [found for found in findings if found.get("failed")][-1:]
    if not read:
        return wording
    sources = " ".join(found.get("text", "") for found in findings)
    sound = wording and reply.response_metadata.get("finish_reason") != "length"
    sound = sound and _figures(wording) <= _figures(" ".join([*heard, sources]))
    if local and DOES_NOT_SAY.search(wording) and all("sources" in found for found in read):
        return NOT_COVERED
    sound = sound and (not local or (_keeps_to(wording, sources) and _names_all(wording, sources, heard)))
    return wording if sound else " ".join(dict.fromkeys(map(_own_words, read)))


def _keeps_to(wording: str, sources: str) -> bool:
    """Each sentence must take its figures and names from one sentence of the sources.

    The customer's words do not count as a source, or a false premise would pass.
    """
    together = [_particulars(sentence) for sentence in AFTER_SENTENCE.split(sources)]
    return set(terms(wording.replace("due to", ""))) <= set(terms(f"{sources} {JOINING}")) and all(
        any(_particulars(sentence) <= known for known in together)
        for sentence in AFTER_SENTENCE.split(wording)
    )


def _names_all(wording: str, sources: str, heard: Sequence[str]) -> bool:
    """Asked about TV Basic, it may word only the sentence on their own plan. `heard` begins with the question."""
    asked = set(NAME.findall("".join(heard[:1]))).intersection(NAME.findall(sources))
    return all(name in wording for name in asked)


def _particulars(sentence: str) -> set[object]:
    return {*_figures(sentence), *NAME.findall(sentence)}


def _figures(text: str) -> set[tuple[str, float]]:
    return {(sign, float(number.replace(",", ""))) for sign, number in FIGURE.findall(text)}


def desk_answer(desk: str | None, wording: str, findings: Sequence[Finding]) -> AIMessage:
    """A desk's last message. What was done is told in the tool's words: a model might say "refunded" too soon."""
    findings = [found for found in findings if not found.get("empty")] or findings
    # A question to the customer comes last.
    exact = [found["reply"] for found in sorted(findings, key=lambda f: "offer" in f) if "reply" in found]
    if exact and len(exact) == len(findings):
        wording = ""
    told = [found for found in findings if wording or "reply" in found]
    sources = [source for found in told for source in found.get("sources", [])]
    metadata = {
        "status": next((found["status"] for found in findings if "status" in found), "answered"),
        "proposals": [found["proposal"] for found in findings if "proposal" in found],
        "offer": next((found["offer"] for found in reversed(findings) if "offer" in found), ""),
        "ticket": next((found["ticket"] for found in findings if "ticket" in found), ""),
        "quotes": bool(findings) and all("sources" in found or found.get("unknown") for found in findings),
        "unknown": any(found.get("unknown") for found in findings),
    }
    text = without_repeats([wording, *exact])
    return AIMessage(cite(text, sources), name=desk, response_metadata=metadata)


def merged(answers: Sequence[AIMessage], offer: str = "") -> AIMessage:
    """One reply from several desks' answers. A model asked to do this drops facts and costs a call.

    `offer` follows an "I do not know", unless a desk has a question of its own: a yes could answer only one.
    """
    # "I cannot help with that" beside a real answer would only confuse.
    useful = [a for a in answers if a.response_metadata["status"] != "refused"] or answers
    useful = sorted(useful, key=lambda answer: bool(answer.response_metadata.get("offer")))
    cited = [name for answer in useful for name in answer.text.partition(SOURCES)[2].split(", ") if name]
    marks = [answer.response_metadata for answer in useful]
    unhelped = any(mark.get("unknown") for mark in marks) and not any(mark.get("offer") for mark in marks)
    text = without_repeats([*map(uncited, useful), *[offer] * unhelped]) + (
        SOURCES + ", ".join(dict.fromkeys(cited)) if cited else ""
    )
    proposals = {p["id"]: p for answer in useful for p in answer.response_metadata.get("proposals", [])}
    statuses = sorted((answer.response_metadata["status"] for answer in useful), key="failed".__eq__)
    status = "waiting_for_approval" if proposals else statuses[0]
    ticket = next(({"ticket": mark["ticket"]} for mark in marks if mark.get("ticket")), {})
    return AIMessage(
        text, response_metadata={"status": status, "proposals": list(proposals.values()), **ticket}
    )
