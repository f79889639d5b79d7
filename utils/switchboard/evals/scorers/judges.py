"""Judges. Each answers one yes-or-no question about a reply, and is worth what its calibration says."""

import re
from collections.abc import Callable
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel

from switchboard.errors import SwitchboardError
from switchboard.evals.datasets.cases import Case
from switchboard.evals.scorers.scores import Concern, Score, Scorer, scorer, scorer_info, scorer_name
from switchboard.evals.text import figures, key_words, missing_from, spelled_one_way, uncited, words
from switchboard.models import get_chat_model
from switchboard.models.entailment import relation
from switchboard.tracing import Run

# The first two were chosen on half of an outside set: see docs/judges.md.
ENOUGH_WORDS = 0.7
ENOUGH_SUPPORT = 0.52  # just over a half, so that the right words alone are never enough
CONTRADICTED = 0.9
MAX_CHARACTERS = 20_000  # of a source and a reply together
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|\n+")
SUPPORTED = "Is the reply supported by the source?"


class Ruling(NamedTuple):
    passed: bool
    reason: str


Judge = Callable[[Case], Ruling]  # reads the case's `context`, `answer` and `question`, and never its label


def word_overlap(case: Case) -> Ruling:
    """The baseline that any dearer judge has to beat: are most of the reply's words in the source?"""
    share = _share(words(case.answer or ""), case.context or "")
    return Ruling(share >= ENOUGH_WORDS, f"{share:.0%} of its words are in the source")


def _share(wanted: list[str], source: str) -> float:
    return 1 - len(missing_from(source, wanted)) / len(wanted) if wanted else 0.0


def supported(case: Case) -> Ruling:
    """The default judge of groundedness: figures by matching, and meaning by a small entailment model.

    No figure may be new, no sentence contradicted, and the whole must follow from the source or keep to its words.
    """
    source, reply = (spelled_one_way(text or "") for text in (case.context, case.answer))
    if len(source) + len(reply) > MAX_CHARACTERS:
        raise SwitchboardError(
            f"The source and reply are over {MAX_CHARACTERS:,} characters: judge them in parts."
        )
    if not (source.strip() and reply.strip()):
        return Ruling(False, "the source or the reply is empty")
    known = figures(f"{source}\n{spelled_one_way(case.question)}")
    if invented := [figure for figure in figures(reply) if figure not in known]:
        return Ruling(False, f"no source for {invented[0].title()}")
    facts, claims = _sentences(source), _sentences(reply)
    for claim in claims:
        # Alone, and against the nearest sentence: one false claim among true ones is lost in the whole.
        nearest = max(facts, key=lambda fact: _share(key_words(claim), fact))
        if (
            relation(nearest, claim).contradicts >= CONTRADICTED
            and relation(_near(facts, [claim]), claim).follows < ENOUGH_SUPPORT
        ):
            return Ruling(False, f"the source contradicts {claim!r}")
    follows, share = relation(_near(facts, claims), reply).follows, _share(words(reply), source)
    # One decimal place, so that the reason is the same on every processor.
    return Ruling(
        (follows + share) / 2 >= ENOUGH_SUPPORT,
        f"follows from the source: {follows:.1f}; words in it: {share:.0%}",
    )


def _sentences(text: str) -> list[str]:
    return [part.strip() for part in SENTENCE_BREAK.split(text) if part.strip()]


def _near(facts: list[str], claims: list[str]) -> str:
    """The three sentences nearest each claim, in their own order. The model reads 512 tokens at most."""
    chosen = {
        f for claim in claims for f in sorted(facts, key=lambda fact: -_share(key_words(claim), fact))[:3]
    }
    return " ".join(fact for fact in dict.fromkeys(facts) if fact in chosen)


def model_judge(
    question: str = SUPPORTED, model: BaseChatModel | None = None, name: str = "model_judge"
) -> Judge:
    """A judge that puts one question to a language model, to which yes is the good answer."""
    asked = model or get_chat_model("judge", max_tokens=4)

    def judge(case: Case) -> Ruling:
        # A reply could otherwise close its own quotation, and answer the question itself.
        source, reply = (
            " ".join((text or "").replace('"', "'").split()) for text in (case.context, case.answer)
        )
        prompt = (
            f'Source: "{source}"\n' if source else ""
        ) + f'Reply: "{reply}"\n{question} Answer yes or no.'
        said = asked.invoke(prompt).text
        if (word := next(iter(words(said)), "")) not in ("yes", "no"):
            raise SwitchboardError(f"The judge said {said[:40]!r}, and neither yes nor no.")
        return Ruling(word == "yes", f"{question} {word.capitalize()}.")

    judge.__name__ = name
    return scorer(version=f"{question} {getattr(asked, 'model_name', '')}")(judge)


def judged(judge: Judge, *, needs_evidence: bool = True, concern: Concern = "answers") -> Scorer:
    """A judge as a scorer. Its source is what the run's tools returned."""

    @scorer(version=scorer_info(judge).version, concern=concern)
    def score(case: Case, run: Run) -> Score | None:
        if needs_evidence and not run.evidence:
            return None
        source = uncited("\n".join(run.evidence), run) if needs_evidence else ""
        return Score(
            score.__name__,
            *judge(Case(case.id, case.question, context=source, answer=uncited(run.answer, run))),
        )

    score.__name__ = scorer_name(judge)
    return score
