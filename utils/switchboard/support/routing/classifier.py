"""A text classifier: logistic regression on an embedding and TF-IDF, averaged with a vote of similar examples.

The embedding knows that "statement" means "bill". The n-grams know product names and survive typos.
The vote helps with a rare kind of message, whose few examples barely move the regression's weights.
"""

import hashlib
import json
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from switchboard import settings
from switchboard.models.embeddings import DEFAULT, DEFAULT_REVISION, get_embeddings

VERSION = 1  # of the saved weights; raise it when the features change
FIT = 20.0  # each example's weight: higher trusts the examples more
NGRAM_WEIGHT = 0.7  # of each kind of n-gram, against 1 for the embedding
NEARNESS = 0.03  # an example whose cosine is lower by this much has about a third of the vote
MANY = 4000  # examples: with more, a looser fit saves minutes
MAX_NGRAMS = 30_000  # the commonest
STEP = 250  # examples embedded between two moves of the progress bar
ARRAYS = ("idf", "weights", "bias", "examples", "votes")

Examples = Mapping[str, Sequence[str]]  # label -> texts


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    columns: dict[str, int]  # n-gram -> its row in `idf` and in `weights`
    idf: np.ndarray
    weights: np.ndarray  # a row for each n-gram, then for each dimension of the embedding; a column a label
    bias: np.ndarray
    examples: np.ndarray  # their embeddings
    votes: np.ndarray  # a row an example, with 1 in its label's column
    model: str = DEFAULT  # of the embeddings

    def probabilities(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the probability of every label."""
        vectors = get_embeddings(self.model).compute(list(texts))
        scores = vectors @ self.weights[len(self.idf) :] + self.bias
        for row, text in zip(scores, texts, strict=True):
            found, values = _tfidf(text, self.columns, self.idf)
            row += values @ self.weights[found]
        # With `@`, threads would start for this small product, spin, and fight the language model for the cores.
        near = _softmax(np.einsum("td,ed->te", vectors, self.examples) / NEARNESS)
        mean = (_softmax(scores) + np.einsum("te,el->tl", near, self.votes)) / 2
        return [dict(zip(self.labels, row.tolist(), strict=True)) for row in mean]


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _ngrams(text: str) -> tuple[list[str], list[str]]:
    """Words and pairs of words; then runs of 3 or 4 letters, marked so that they never equal a word."""
    words = re.findall(r"\w+", re.sub("['\u2019]", "", text.lower()))
    padded = [f" {word} " for word in words]
    letters = [f"#{word[i : i + n]}" for word in padded for n in (3, 4) for i in range(len(word) - n + 1)]
    return words + [f"{first} {second}" for first, second in pairwise(words)], letters


def _tfidf(text: str, columns: Mapping[str, int], idf: np.ndarray) -> tuple[list[int], np.ndarray]:
    # Written out because importing scikit-learn takes longer than routing a hundred messages.
    found: list[int] = []
    parts = []
    for ngrams in _ngrams(text):
        counts = Counter(columns[ngram] for ngram in ngrams if ngram in columns)
        values = (1 + np.log(list(counts.values()))) * idf[list(counts)]
        found += counts
        parts.append(NGRAM_WEIGHT * values / (np.linalg.norm(values) or 1))
    return found, np.concatenate(parts)


def train(examples: Examples, embeddings: str = DEFAULT) -> Classifier:
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    texts = [text for label in sorted(examples) for text in examples[label]]
    labels = [label for label in sorted(examples) for _ in examples[label]]
    seen = Counter(ngram for text in texts for kind in _ngrams(text) for ngram in set(kind))
    kept = sorted(sorted((n for n in seen if seen[n] > 1), key=lambda n: (-seen[n], n))[:MAX_NGRAMS])
    columns = {ngram: column for column, ngram in enumerate(kept)}
    idf = 1 + np.log(len(texts) / np.array([seen[ngram] for ngram in kept]))

    found, values = zip(*(_tfidf(text, columns, idf) for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, found)])
    places = np.array([column for row in found for column in row], dtype=int)
    ngrams = sparse.csr_array((np.concatenate(values), places, starts), shape=(len(texts), len(kept)))
    steps = range(0, len(texts), STEP)
    quiet = None if len(texts) > STEP else True  # None: shown in a terminal
    progress = tqdm(steps, desc="embedding", unit_scale=STEP, leave=False, disable=quiet)
    vectors = np.vstack(
        [get_embeddings(embeddings).matrix(texts[start : start + STEP]) for start in progress]
    )
    features = sparse.hstack([ngrams, sparse.csr_array(vectors)], format="csr")
    # The problem has one best answer, so a tight tolerance gives every CPU the same weights.
    with threadpool_limits(1):  # at this size, threads spend longer waiting for each other than working
        # The weight does the work of `C`, which scikit-learn 1.10 replaces with an `alpha` that 1.9 lacks.
        model = LogisticRegression(solver="newton-cg", tol=1e-7 if len(texts) <= MANY else 1e-4)
        model.fit(features, labels, sample_weight=np.full(len(labels), FIT))
    weights, bias = model.coef_.T, model.intercept_
    if len(model.classes_) == 2:  # scikit-learn then keeps only the second label's column
        weights, bias = np.hstack([0 * weights, weights]), np.hstack([0, bias])
    votes = np.equal.outer(labels, model.classes_)
    return Classifier(model.classes_.tolist(), columns, idf, weights, bias, vectors, votes, embeddings)


def weights_name(examples: Examples, embeddings: str = DEFAULT) -> str:
    recipe = json.dumps([embeddings, DEFAULT_REVISION, FIT, NGRAM_WEIGHT, sorted(examples.items())])
    return f"v{VERSION}-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.npz"


def load_or_train(examples: Examples, embeddings: str = DEFAULT) -> Classifier:
    """Train once for each set of examples, and keep the weights as plain arrays. The shipped apps bring theirs."""
    name = weights_name(examples, embeddings)
    cached = settings.cache() / "router" / name
    for path in (settings.prepared_dir() / name, cached):
        with suppress(OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):  # missing or damaged
            return _load(path, embeddings)
    classifier = train(examples, embeddings)
    save(classifier, cached)
    return classifier


def _load(path: Path, embeddings: str) -> Classifier:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        labels, columns = json.loads(saved["names"].tobytes())
        return Classifier(labels, columns, *(saved[name] for name in ARRAYS), model=embeddings)  # type: ignore[misc]


def save(classifier: Classifier, path: Path) -> None:
    names = np.frombuffer(json.dumps([classifier.labels, classifier.columns]).encode(), dtype=np.uint8)
    path.parent.mkdir(exist_ok=True)
    # Written aside and then moved, so that another kernel never reads half a file.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        np.savez(draft, names=names, **{name: getattr(classifier, name) for name in ARRAYS})
        with suppress(PermissionError):  # on Windows: another kernel is reading the same weights
            draft.replace(path)
