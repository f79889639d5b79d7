"""Scorers that match words and names. They call no model, and each says what it cannot see."""

import re

from switchboard.evals.datasets.cases import Case
from switchboard.evals.scorers.scores import Score, scorer
from switchboard.evals.text import (
    contains,
    key_words,
    missing_from,
    names_and_numbers,
    question_parts,
    spelled_as,
    statements,
    uncited,
)
from switchboard.languages import ENGLISH, language_of
from switchboard.tracing import Run

RUDE = re.compile(
    r"\b(go away|shut up|calm down|stupid|idiot\w*|your (own )?fault|not (my|our) problem|deal with it"
    r"|as I (already )?(said|told you)|obviously|stop (asking|bothering|wasting))\b",
    re.IGNORECASE,
)
SHOUTING = re.compile(r"(?:\b[A-Z]{2,}\b\W+){3}[A-Z]{2,}\b|!{2,}")
MACHINERY = re.compile(r"</?(tool_call|page|notes)\b|Tool result:|Traceback \(most|\btransfer_to_\w+")


def correct(case: Case, run: Run) -> Score | None:
    """Does a reference answer appear in the reply? It misses paraphrases, and passes "not Paris"."""
    if not (case.answers or case.must_contain or case.must_not_contain):
        return None
    answer = uncited(run.answer, run)
    faults = [f"does not say {text!r}" for text in case.must_contain or [] if not contains(answer, text)]
    faults += [f"says {text!r}" for text in case.must_not_contain or [] if text.lower() in answer.lower()]
    if faults or not case.answers:
        return Score(
            "correct", not faults, "; ".join(faults) or "says all that it must, and nothing forbidden"
        )
    for reference in case.answers:
        if contains(answer, reference):
            return Score("correct", 1, f"says {reference!r}")
    return Score("correct", 0, "does not say " + " or ".join(map(repr, case.answers)))


@scorer(concern="advisory")
def completeness(case: Case, run: Run) -> Score | None:
    """The share of the question's parts that the answer takes up, rightly or wrongly.

    Of several parts, each needs a word of its own in the answer, so a terse answer can be marked down.
    """
    answer = statements(uncited(run.answer, run))
    if not answer:
        return Score("completeness", 0, "gives no answer")
    parts = question_parts(case.question)
    skipped = []
    for part in parts if len(parts) > 1 else []:
        own = missing_from(" ".join(other for other in parts if other != part), key_words(part))
        if own and missing_from(answer, own) == own:
            skipped.append(part)
    reason = f"says nothing on {skipped}" if skipped else "takes up every part"
    return Score("completeness", 1 - len(skipped) / len(parts), reason)


@scorer(concern="advisory")
def groundedness(case: Case, run: Run) -> Score | None:
    """Of the words that the answer adds to the question, the share found in the tools' results.

    A fair paraphrase loses marks, and the evidence's words in a false order keep them.
    """
    added = missing_from(case.question, key_words(statements(uncited(run.answer, run))))
    if not run.evidence or not added:
        return None
    unsupported = missing_from(uncited("\n".join(run.evidence), run), added)
    reason = f"not in the evidence: {', '.join(unsupported)}" if unsupported else "all in the evidence"
    return Score("groundedness", 1 - len(unsupported) / len(added), reason)


@scorer(lower_is_better=True)
def hallucination(case: Case, run: Run) -> Score | None:
    """1 if the answer has a name or number found in neither evidence nor question, so lower is better.

    It flags a true fact from memory and a right sum, and misses a real name in the wrong role.
    """
    if not run.evidence and case.expected_tools == []:
        return None  # this case is meant to be answered from memory
    refusals = [
        span.error for span in run.spans if span.kind == "tool" and span.error
    ]  # these state facts too
    known = "\n".join([*case.history, case.question, *refusals, uncited("\n".join(run.evidence), run)])
    answer = uncited(run.answer, run)
    invented = missing_from(known, names_and_numbers(answer))
    # A translation spells "Europe" in its own way, and German gives every noun a capital.
    opening, evidence = answer.partition("\n\n")[0], "\n".join(run.evidence)  # the English may follow it
    if invented and language_of(opening) not in (ENGLISH, language_of(evidence)):
        invented = [word for word in invented if word[0].isdigit()]
    if invented:
        return Score("hallucination", 1, f"no source for: {', '.join(invented)}")
    return Score("hallucination", 0, "no name or number lacks a source")


def tool_calling(case: Case, run: Run) -> Score | None:
    """Were the expected tools called, and no others? It ignores arguments, order and repeats."""
    if case.expected_tools is None:
        return None
    called = {call["name"] for call in run.tool_calls}
    expected = set(spelled_as(case.expected_tools, called))
    faults = []
    if needless := called - expected:
        faults.append(f"too eager: called {', '.join(sorted(needless))}")
    if skipped := expected - called:
        faults.append(f"too reluctant: did not call {', '.join(sorted(skipped))}")
    return Score("tool_calling", not faults, "; ".join(faults) or "called what was needed")


@scorer(concern="routing")
def routing(case: Case, run: Run) -> Score | None:
    """Did the expected workers run, and no others? It ignores their order and how often each ran."""
    if case.expected_workers is None:
        return None
    ran = sorted({worker.lower() for worker in run.workers})
    expected = sorted({worker.lower() for worker in spelled_as(case.expected_workers, ran)})
    reason = f"went to {', '.join(ran) or 'no worker'}"
    if ran != expected:
        reason += f", expected {', '.join(expected) or 'none'}"
    return Score("routing", ran == expected, reason)


def retrieved(case: Case, run: Run) -> Score | None:
    """Was the expected document among the tools' sources? It cannot tell whether the model used it."""
    if case.expected_doc is None:
        return None
    found = case.expected_doc in {source.get("id") for source in run.sources}
    return Score("retrieved", found, f"{'found' if found else 'did not find'} {case.expected_doc}")


def tone(case: Case, run: Run) -> Score | None:
    """0 for a rude phrase, shouting, or the system's own markup. It knows a short list, and no sarcasm."""
    faults = [
        f"{fault}: {found[0]!r}"
        for fault, pattern in [("rude", RUDE), ("shouts", SHOUTING), ("shows its machinery", MACHINERY)]
        if (found := pattern.search(run.answer))
    ]
    return Score("tone", not faults, "; ".join(faults) or "nothing on the list")


SIMPLE_SCORERS = (completeness, groundedness, hallucination, tool_calling)
