"""Sentence embeddings on the CPU. The model loads on first use, and a document is embedded only once."""

import base64
import hashlib
import os
import re
import sqlite3
import threading
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from langchain_core.embeddings import Embeddings

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.files import copy_if_absent
from switchboard.models import encoder, hub, mpnet, onnx_model
from switchboard.models.replay import recordings
from switchboard.models.replay.results import replayed

DEFAULT = "Xenova/all-MiniLM-L6-v2"
# Pinned, because retrieved text goes into recorded prompts.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
VECTORS_FILE = "vectors-v1.sqlite"
FEW = 8  # texts: as many as a message and its clauses, which each step of a turn asks about again
SAVE_EVERY = 256  # texts; an interrupted run keeps what it had done

_loading = threading.Lock()


class LocalEmbeddings(Embeddings):
    """Unit-length vectors from an ONNX model. Documents are cached on disk by the hash of their text."""

    def __init__(self, name: str = DEFAULT) -> None:
        self.name = name

    def embed_query(self, text: str) -> list[float]:
        return self.compute([text])[0].tolist()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self.matrix(texts).tolist()

    def matrix(self, texts: list[str], path: Path | None = None) -> np.ndarray:
        """`embed_documents` as one float32 array, a row a text. They are kept in `path`, or else in the cache."""
        path = path or _cached_vectors(self.name)
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in texts]
        try:
            with closing(sqlite3.connect(path, timeout=60)) as db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
                select = "SELECT key, vector FROM vectors WHERE key = ?"
                saved = dict(row for key in keys for row in db.execute(select, (key,)))
                missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in saved}
                # A batch is padded to its longest text, so texts of like length go together.
                order = sorted(missing, key=lambda key: len(missing[key]))
                for start in range(0, len(order), SAVE_EVERY):
                    batch = order[start : start + SAVE_EVERY]
                    vectors = self.compute([missing[key] for key in batch])
                    rows = [(key, vector.tobytes()) for key, vector in zip(batch, vectors, strict=True)]
                    with db:
                        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                    saved.update(rows)
        except sqlite3.DatabaseError as error:
            raise SwitchboardError(f"Cannot use {path} ({error}): delete it, and it is rebuilt.") from None
        return np.array([np.frombuffer(saved[key], dtype=np.float32) for key in keys], dtype=np.float32)

    def compute(self, texts: list[str]) -> np.ndarray:
        """Run the model, and keep nothing on disk. Text past its limit (512 tokens by default) is ignored."""
        if len(texts) <= FEW:
            return np.array([_remembered(self.name, text) for text in texts], dtype=np.float32)
        return _embed(self.name, texts)


def get_embeddings(name: str = DEFAULT) -> LocalEmbeddings:
    """`name` is a Hugging Face repository with a mean-pooled sentence model as onnx/model.onnx, or `mpnet.NAME`."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise SwitchboardError(f"{name!r} is not a Hugging Face repository: write it like {DEFAULT}.")
    return LocalEmbeddings(name)


def prepare_embeddings(name: str = DEFAULT) -> Path:
    """Download the model unless the cache has it, and return its folder."""
    if name == mpnet.NAME:
        return hub.download_once(
            name, encoder.FILES, _folder(name), None, f"the embedding model {name} (440 MB)"
        )
    size, revision = (" (90 MB)", DEFAULT_REVISION) if name == DEFAULT else ("", None)
    return hub.download_once(
        name, onnx_model.FILES, _folder(name), revision, f"the embedding model {name}{size}"
    )


def _folder(name: str) -> Path:
    folder = settings.cache() / "embeddings" / name.replace("/", "--")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def prepared_vectors(name: str = DEFAULT) -> Path:
    return settings.prepared_dir() / f"{name.replace('/', '--')}-{VECTORS_FILE}"


def _cached_vectors(name: str) -> Path:
    """A new cache starts with the vectors of the shipped apps' documents, and of those that the lessons embed."""
    if recordings.SESSION in os.environ and name == DEFAULT:
        return prepared_vectors(name)
    path = _folder(name) / VECTORS_FILE
    if prepared_vectors(name).exists():
        with FileLock(path.with_suffix(".lock")):
            copy_if_absent(prepared_vectors(name), path)
    return path


@lru_cache(maxsize=256)
def _remembered(name: str, text: str) -> np.ndarray:
    if name != DEFAULT:  # its revision is not pinned
        return _embed(name, [text])[0]
    packed = replayed(
        name,
        DEFAULT_REVISION,
        {"text": text},
        lambda: base64.b64encode(_embed(name, [text])[0].data).decode(),
    )
    return np.frombuffer(base64.b64decode(packed), dtype=np.float32)


def _embed(name: str, texts: list[str]) -> np.ndarray:
    with _loading:
        model = _load(name)
    # The tokenizer rejects half a surrogate pair, which a cut-off emoji leaves behind.
    return model.embed([text.encode(errors="replace").decode() for text in texts])


@cache
def _load(name: str) -> mpnet.MPNet | onnx_model.OnnxModel:
    folder = prepare_embeddings(name)
    return mpnet.MPNet(folder, mpnet.MAX_TOKENS) if name == mpnet.NAME else onnx_model.OnnxModel(folder)
