"""Pinecone as a vector store, on its own client. Needs the `pinecone` extra."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.search.vectors import CosineStore, as_documents

BATCH = 100  # records a request, well inside Pinecone's 1,000 records and 2 MB
SETTLE_SECONDS = 60.0
CURES = {
    400: "PINECONE_HOST must name a serverless index of 384 dimensions with the cosine metric",
    401: "check PINECONE_API_KEY",
    403: "check that PINECONE_API_KEY may read and write this index",
    404: "check PINECONE_HOST",
    429: "wait a while, or raise the plan's limits",
}


class PineconeStore(CosineStore):
    """One namespace of the index at PINECONE_HOST. Nothing outside that namespace is read or changed."""

    def __init__(self, embedding: Embeddings, namespace: str = "switchboard") -> None:
        super().__init__(embedding)
        self.namespace = namespace
        try:
            from pinecone import Index
        except ImportError:
            raise SwitchboardError("Pinecone's client is missing: run `pip install pinecone`.") from None
        key = settings.secret("PINECONE_API_KEY", "Pinecone")
        host = settings.secret("PINECONE_HOST", "Pinecone")
        with _explained():
            self._index = Index(host=host, api_key=key)

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict] | None = None,
        *,
        ids: list[str] | None = None,
        **kwargs: Any,
    ) -> list[str]:
        documents = as_documents(texts, metadatas, ids)
        for batch in _batches(list(documents)):
            vectors = self.embedding.embed_documents([documents[key].page_content for key in batch])
            records = [
                (key, vector, {**documents[key].metadata, "text": documents[key].page_content})
                for key, vector in zip(batch, vectors, strict=True)
            ]
            with _explained():
                self._index.upsert(vectors=records, namespace=self.namespace)
        return list(documents)

    def delete(self, ids: list[str] | None = None, **kwargs: Any) -> bool:
        with _explained():
            for batch in _batches(ids or []):
                self._index.delete(ids=batch, namespace=self.namespace)
        return True

    def similarity_search_with_score(self, query: str, k: int = 4) -> list[tuple[Document, float]]:
        vector = self.embedding.embed_query(query)
        with _explained():
            reply = self._index.query(vector=vector, top_k=k, namespace=self.namespace, include_metadata=True)
        found = []
        for match in reply.matches:
            metadata = dict(match.metadata or {})
            text = str(metadata.pop("text", ""))
            found.append((Document(text, id=match.id, metadata=metadata), match.score))
        return found

    def mirror(self, documents: list[Document]) -> None:
        """Make the namespace hold just these documents. One whose id is there already is not sent again."""
        wanted = {str(document.id) for document in documents}
        present = self._ids()
        if new := [document for document in documents if document.id not in present]:
            self.add_documents(new)
        self.delete(sorted(present - wanted))
        # Pinecone is eventually consistent, and a search made too soon would miss the new records.
        deadline = time.monotonic() + SETTLE_SECONDS
        while new and not wanted <= self._ids():
            if time.monotonic() > deadline:
                raise SwitchboardError("Pinecone is still indexing the documents: try again in a minute.")
            time.sleep(0.5)

    def _ids(self) -> set[str]:
        with _explained():
            pages = self._index.list(namespace=self.namespace)
            return {str(record.id) for page in pages for record in page.vectors}


def _batches(ids: list[str]) -> list[list[str]]:
    return [ids[start : start + BATCH] for start in range(0, len(ids), BATCH)]


@contextmanager
def _explained() -> Iterator[None]:
    from pinecone import PineconeError

    try:
        yield
    except PineconeError as error:
        # The reply's own text is left out, since it may quote the key.
        if status := getattr(error, "status_code", None):
            cure = CURES.get(status, "try again later")
            raise SwitchboardError(f"Pinecone answered with status {status}: {cure}.") from None
        raise SwitchboardError(
            f"Could not use Pinecone ({type(error).__name__}): check PINECONE_HOST and the network."
        ) from None
