"""A small model that was trained on one question: does this text follow from that one?

It is a six-layer RoBERTa.
"""

import json
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from switchboard import settings
from switchboard.models import hub
from switchboard.models.encoder import FILES, Encoder
from switchboard.models.replay.results import replayed

NAME = "cross-encoder/nli-MiniLM2-L6-H768"
REVISION = "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"  # pinned, because thresholds were chosen on it
LAYERS, MAX_TOKENS = 6, 512


class Relation(NamedTuple):
    """Three probabilities that add up to 1."""

    contradicts: float
    follows: float
    unrelated: float


def prepare_entailment() -> Path:
    """Download the model unless the cache has it, and return its folder."""
    folder = settings.cache() / "entailment" / NAME.replace("/", "--")
    return hub.download_once(NAME, FILES, folder, REVISION, f"the entailment model {NAME} (330 MB)")


class _Roberta(Encoder):
    def __call__(self, source: str, claim: str) -> np.ndarray:
        from scipy.special import softmax

        x = self.tokens(np.array([self.tokenizer.encode(source, claim).ids]))
        x = self.norm(x + self.weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            mixed = self.attend(x, [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")])
            x = self.norm(
                x + self.dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
            )
            x = self.feed_forward(x, layer)
        return softmax(self.dense(np.tanh(self.dense(x[0, 0], "classifier.dense")), "classifier.out_proj"))


_load = cache(_Roberta)


@lru_cache(maxsize=256)
def relation(source: str, claim: str) -> Relation:
    """How a claim stands to a source. The two together are cut to 512 tokens."""
    pair = {"source": source, "claim": claim}
    shares = replayed(NAME, REVISION, pair, lambda: json.dumps(_computed(source, claim)._asdict()))
    return Relation(**json.loads(shares))


def _computed(source: str, claim: str) -> Relation:
    from threadpoolctl import threadpool_limits

    model = _load(prepare_entailment(), MAX_TOKENS)
    clean = (text.encode(errors="replace").decode() for text in (source, claim))
    with threadpool_limits(1):  # more threads would spin, and fight the language model for the cores
        return Relation(*(round(float(share), 3) for share in model(*clean)))
