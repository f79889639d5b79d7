"""A small model that was trained on one question: does this text follow from that one?

It is a six-layer RoBERTa. The libraries that would run it need PyTorch, so its forward pass is written out.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.models import hub

NAME = "cross-encoder/nli-MiniLM2-L6-H768"
REVISION = "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"  # pinned, because thresholds were chosen on it
FILES = ("tokenizer.json", "model.safetensors")
LAYERS, HEADS, MAX_TOKENS = 6, 12, 512
FIRST_POSITION = 2  # RoBERTa keeps two rows of its position table for padding


class Relation(NamedTuple):
    """Three probabilities that add up to 1."""

    contradicts: float
    follows: float
    unrelated: float


def prepare_entailment() -> Path:
    """Download the model unless the cache has it, and return its folder."""
    folder = settings.cache() / "entailment" / NAME.replace("/", "--")
    return hub.download_once(NAME, FILES, folder, REVISION, f"the entailment model {NAME} (330 MB)")


class _Roberta:
    def __init__(self, folder: Path) -> None:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        try:
            weights = load_file(folder / "model.safetensors")
        except SafetensorError:
            raise SwitchboardError(f"{folder} is damaged: delete it, and it is fetched again.") from None
        self.weights = {name.removeprefix("roberta."): array for name, array in weights.items()}
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_truncation(MAX_TOKENS)

    def dense(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, x: np.ndarray, name: str) -> np.ndarray:
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]

    def __call__(self, source: str, claim: str) -> np.ndarray:
        from scipy.special import ndtr, softmax

        ids, table = self.tokenizer.encode(source, claim).ids, "embeddings.{}_embeddings.weight".format
        places = self.weights[table("position")][FIRST_POSITION : FIRST_POSITION + len(ids)]
        x = self.norm(
            self.weights[table("word")][ids] + places + self.weights[table("token_type")][0], "embeddings"
        )
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            query, key, value = (
                self.dense(x, f"{layer}.attention.self.{part}").reshape(len(ids), HEADS, -1).swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            attention = softmax(query @ key.swapaxes(1, 2) / key.shape[-1] ** 0.5, axis=-1)
            mixed = (attention @ value).swapaxes(0, 1).reshape(x.shape)
            x = self.norm(
                x + self.dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output"
            )
            wide = self.dense(x, f"{layer}.intermediate.dense")
            x = self.norm(x + self.dense(wide * ndtr(wide), f"{layer}.output.dense"), f"{layer}.output")
        return softmax(self.dense(np.tanh(self.dense(x[0], "classifier.dense")), "classifier.out_proj"))


_load = cache(_Roberta)


def relation(source: str, claim: str) -> Relation:
    """How a claim stands to a source. The two together are cut to 512 tokens."""
    from threadpoolctl import threadpool_limits

    model = _load(prepare_entailment())
    clean = (text.encode(errors="replace").decode() for text in (source, claim))
    with threadpool_limits(1):  # more threads would spin, and fight the language model for the cores
        return Relation(*(round(float(share), 3) for share in model(*clean)))
