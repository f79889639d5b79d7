"""The embedded vector store: one matrix in memory, searched exactly."""

import uuid
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore


class CosineStore(VectorStore):
    """What our stores share. Each adds `add_texts`, `delete` and `similarity_search_with_score`."""

    def __init__(self, embedding: Embeddings) -> None:
        self.embedding = embedding

    @property
    def embeddings(self) -> Embeddings:
        return self.embedding

    def similarity_search(self, query: str, k: int = 4, **kwargs: Any) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, **kwargs)]

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> Self:
        store = cls(embedding, **kwargs)
        store.add_texts(texts, metadatas, ids=ids)
        return store


class MatrixStore(CosineStore):
    """Like LangChain's `InMemoryVectorStore`, which rebuilds its matrix from lists at every query."""

    def __init__(self, embedding: Embeddings) -> None:
        super().__init__(embedding)
        self._documents: list[Document] = []
        self._matrix = np.empty((0, 0), dtype=np.float32)

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        documents = as_documents(texts, metadatas, ids)
        self.delete(list(documents))
        blocks = [self._matrix] if self._documents else []
        contents = [document.page_content for document in documents.values()]
        for start in range(0, len(contents), 1000):  # as lists, vectors take eight times the memory
            blocks.append(_unit(self.embedding.embed_documents(contents[start : start + 1000])))
        if blocks:
            self._matrix = np.vstack(blocks)
        self._documents += documents.values()
        return list(documents)

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        gone = set(ids or ())
        keep = [row for row, document in enumerate(self._documents) if document.id not in gone]
        self._documents, self._matrix = [self._documents[row] for row in keep], self._matrix[keep]
        return True

    def similarity_search_with_score(self, query: str, k: int = 4) -> list[tuple[Document, float]]:
        if not self._documents:
            return []
        scores = self._matrix @ _unit([self.embedding.embed_query(query)])[0]
        return [(self._documents[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:k]]


def as_documents(
    texts: Iterable[str], metadatas: list[dict] | None, ids: list[str] | None
) -> dict[str, Document]:
    """The arguments of `add_texts` as documents by id, with an id made up for any that has none."""
    texts = list(texts)
    keys = [key or uuid.uuid4().hex for key in ids or [""] * len(texts)]
    rows = zip(keys, texts, metadatas or [{}] * len(texts), strict=True)
    return {key: Document(text, id=key, metadata=dict(metadata)) for key, text, metadata in rows}


def _unit(vectors: list[list[float]]) -> np.ndarray:
    matrix = np.array(vectors, dtype=np.float32)
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
