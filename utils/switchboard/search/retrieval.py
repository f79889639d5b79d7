"""Find the chunks that answer a question: by its words, by its meaning, or by both."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from langchain_core.documents import Document
from langchain_core.vectorstores import VectorStore

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.models.embeddings import get_embeddings
from switchboard.search.documents.chunking import CHUNK_SIZE, chunk_pages
from switchboard.search.documents.corpus import Page, load_corpus
from switchboard.search.keyword import Hit, KeywordIndex
from switchboard.search.pinecone import PineconeStore
from switchboard.search.questions import asked_of
from switchboard.search.vectors import MatrixStore

MODES = ("hybrid", "keyword", "dense")
DEPTH = 100  # candidates taken from each side
DECIMALS = 3  # processors disagree about the seventh
KEYWORD_WEIGHT = 0.03  # a good match scores about 10 in BM25 and 0.6 in cosine
MIN_RELEVANCE = 0.3  # a cosine under the default embedding model; docs/retrieval.md has the trade-off
MAX_CHUNKS = 100_000
MAX_QUERY = 10_000  # characters


class Retriever:
    """Chunks `pages` and searches the chunks.

    `store` is any LangChain vector store that scores by cosine similarity. The chunks are added to it.
    `questions` are pages with the same ids and headings, which list what customers ask of each section.
    """

    def __init__(
        self,
        pages: Iterable[Page],
        mode: str = "hybrid",
        store: VectorStore | None = None,
        *,
        chunk_size: int = CHUNK_SIZE,
        questions: Iterable[Page] = (),
    ) -> None:
        if mode not in MODES:
            raise SwitchboardError(f"There is no retrieval mode {mode!r}: choose from {', '.join(MODES)}.")
        self.mode = mode
        self.pages = list(pages)
        # In order of id, so that a stable sort by score breaks ties by id.
        self.chunks = sorted(chunk_pages(self.pages, chunk_size), key=lambda chunk: chunk.id)
        if not self.chunks:
            raise SwitchboardError("The documents hold no text to search: add at least one that does.")
        if len(self.chunks) > MAX_CHUNKS:
            raise SwitchboardError(f"The documents make over {MAX_CHUNKS:,} chunks: search fewer at a time.")
        asked = self._asked = asked_of(self.chunks, questions)
        self._entries = {
            _fingerprint(chunk, text): (row, text)
            for row, chunk in enumerate(self.chunks)
            for text in self._texts(chunk)
        }
        widened = (replace(c, text=f"{c.text}\n{asked.get(c.id, '')}") for c in self.chunks)
        self._keywords = None if mode == "dense" else KeywordIndex(widened)
        self.store = None
        if mode != "keyword":
            self.store = MatrixStore(get_embeddings()) if store is None else store
            self._fill(self.store)

    def search(self, query: str, k: int = 3) -> list[Hit]:
        """The best `k` chunks, however poor. Ties in the rounded scores go by id."""
        if k < 1:
            raise SwitchboardError(f"A search for {k} results finds nothing: ask for 1 or more.")
        if len(query) > MAX_QUERY:
            raise SwitchboardError(f"The question is over {MAX_QUERY:,} characters long: shorten it.")
        if not query.strip():
            return []
        words, meaning = self._by_words(query, k), self._by_meaning(query, k)
        scores = fuse(words, meaning) if self.mode == "hybrid" else words or meaning
        rounded = {row: round(score, DECIMALS) for row, score in scores.items()}
        best = sorted(rounded, key=lambda row: (-rounded[row], row))[:k]
        return [Hit(self.chunks[row], rounded[row]) for row in best]

    def find(self, query: str, k: int = 1, threshold: float = MIN_RELEVANCE) -> list[Hit]:
        """Like `search`, but only chunks that bear on the question: none when the documents do not say."""
        hits = self.search(query, max(k, 3) if k > 0 else k)
        relevant = _relevance_to(query)
        return [
            hit
            for hit in hits
            if _names_code(query, hit.page) or relevant(self._texts(hit.page)) >= threshold
        ][:k]

    def _texts(self, chunk: Page) -> list[str]:
        """A chunk has a vector for its own words, and a second for its questions."""
        return list(filter(None, [passage(chunk), self._asked.get(chunk.id)]))

    def _fill(self, store: VectorStore) -> None:
        documents = [
            Document(text, id=key, metadata={"chunk": self.chunks[row].id})
            for key, (row, text) in self._entries.items()
        ]
        if isinstance(store, PineconeStore):
            store.mirror(documents)
        else:
            store.add_documents(documents)

    def _by_words(self, query: str, k: int) -> dict[int, float]:
        if self._keywords is None:
            return {}
        scores = self._keywords.scores(query)
        best = np.argsort(-scores, kind="stable")[: max(k, DEPTH)]
        return {int(row): float(scores[row]) for row in best if scores[row] > 0}

    def _by_meaning(self, query: str, k: int) -> dict[int, float]:
        if self.store is None:
            return {}
        found = self.store.similarity_search_with_score(query, k=max(2 * k if self._asked else k, DEPTH))
        found.sort(key=lambda pair: pair[1])  # so that the nearer of a chunk's two vectors stands
        # A store may still hold a chunk that has since been edited or removed.
        return {self._entries[doc.id][0]: float(score) for doc, score in found if doc.id in self._entries}


def fuse(words: dict[int, float], meaning: dict[int, float]) -> dict[int, float]:
    """Cosine plus a share of BM25.

    Rescaling each side by its ranks or z-scores would make a chunk that shares one stray word with the
    question look as strong as an exact match. On a fixed scale, weak evidence stays weak.
    """
    floor = min(meaning.values(), default=0.0)  # what the store left out scored no more than this
    return {row: meaning.get(row, floor) + KEYWORD_WEIGHT * words.get(row, 0.0) for row in words | meaning}


def relevance(query: str, chunk: Page) -> float:
    """The cosine of a question and a chunk. Unlike a rank, it can say that even the best chunk is poor."""
    return _relevance_to(query)([passage(chunk)])


def _relevance_to(query: str) -> Callable[[list[str]], float]:
    """Embeds the question once, and only if texts are compared with it. The nearest of them counts."""
    embeddings = get_embeddings()
    asked = cache(lambda: embeddings.compute([query])[0])
    return lambda texts: round(float(max(embeddings.matrix(texts) @ asked())), DECIMALS)


def open_retriever(
    path: str | Path | None = None, mode: str = "hybrid", questions: str | Path | None = None
) -> Retriever:
    """A retriever on a corpus as it is now, ConnectTel's knowledge base by default."""
    path = Path(path or settings.data_dir() / "knowledge").expanduser()
    pages, asked = tuple(load_corpus(path)), tuple(load_corpus(questions) if questions else ())
    if (
        settings.choice("SWITCHBOARD_VECTOR_STORE", ("embedded", "pinecone")) == "embedded"
        or mode == "keyword"
    ):
        return _embedded(pages, mode, asked)
    namespace = f"switchboard-v1-{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    return Retriever(pages, mode, PineconeStore(get_embeddings(), namespace), questions=asked)


@lru_cache(maxsize=4)
def _embedded(pages: tuple[Page, ...], mode: str, questions: tuple[Page, ...]) -> Retriever:
    return Retriever(pages, mode, questions=questions)


def passage(chunk: Page) -> str:
    return f"{chunk.title}\n{chunk.text}"


def _fingerprint(chunk: Page, text: str) -> str:
    """A vector's id in a store. It changes with the text, and is short ASCII, as Pinecone requires."""
    return hashlib.sha256(f"{chunk.id}\n{text}".encode(errors="replace")).hexdigest()[:32]


def _names_code(query: str, chunk: Page) -> bool:
    """Whether both hold the same code, such as E-204 or *86, which means little to an embedding model."""
    return not _codes(query).isdisjoint(_codes(passage(chunk)))


def _codes(text: str) -> set[str]:
    return {code.replace("-", "") for code in re.findall(r"(?:\b[a-z]{1,4}-?|\*#?)\d{2,}\b", text.lower())}
