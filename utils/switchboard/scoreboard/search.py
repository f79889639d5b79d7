"""The search agent, measured end to end."""

import hashlib
import inspect
from collections.abc import Iterable
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.evals import SIMPLE_SCORERS, Experiment, correct, evaluate, load_cases, retrieved, sample
from switchboard.search import agent, citations
from switchboard.search.corpus import load_corpus
from switchboard.search.providers import get_search

SEARCH_SCORERS = (correct, retrieved, *SIMPLE_SCORERS)


def evaluate_search(
    corpus: Path | None = None,
    cases: Path | None = None,
    limit: int | None = None,
    *,
    search: bool = True,
    model: BaseChatModel | None = None,
    resume: bool = False,
) -> Experiment:
    """Score the search agent or, with `search=False`, the same model with no tool."""
    if corpus and not cases:
        raise SwitchboardError("The built-in cases are about the offline web: name --cases for your corpus.")
    chosen = sample(load_cases(cases or settings.data_dir() / "cases" / "search.jsonl"), limit)
    versions = _agent_versions()
    if search:
        name, graph = "search", agent.build_search_agent(model, get_search(corpus))
        versions["corpus"] = _corpus_version(corpus)
    else:
        name, graph = "no search", agent.build_closed_book_agent(model)
    return evaluate(graph, chosen, SEARCH_SCORERS, name, versions=versions, resume=resume)


def _agent_versions() -> dict[str, str]:
    """Hashes of the source, since nobody remembers to raise a number after editing a prompt."""
    return {
        "graph": _hash(inspect.getsource(module) for module in (agent, citations)),
        "prompt": _hash([agent.SEARCH_PROMPT, agent.CLOSED_BOOK_PROMPT]),
    }


def _corpus_version(corpus: Path | None) -> str:
    provider = settings.setting("SWITCHBOARD_SEARCH", "offline").lower()
    if corpus is None and provider != "offline":
        return provider
    pages = load_corpus(corpus or settings.data_dir() / "web")
    return _hash(part for page in pages for part in (page.id, page.title, page.text))


def _hash(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]
