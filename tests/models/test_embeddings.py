import numpy as np
import pytest
from switchboard.errors import SwitchboardError
from switchboard.models.embeddings import VECTORS_FILE, LocalEmbeddings, get_embeddings


@pytest.fixture
def computed(monkeypatch, tmp_path):
    """An empty cache, and the texts given to a stand-in for the model."""
    seen = []

    def compute(self, texts):
        seen.extend(texts)
        return np.array([[len(text), 1] for text in texts], dtype=np.float32)

    monkeypatch.setenv("SWITCHBOARD_CACHE", str(tmp_path))
    monkeypatch.setattr(LocalEmbeddings, "compute", compute)
    return seen


def test_like_meanings_are_near_and_vectors_have_unit_length():
    cat, kitten, bill, broken = get_embeddings().compute(["a cat", "a kitten", "my bill", "emoji \ud83d"])
    assert cat @ kitten > cat @ bill + 0.3
    assert np.linalg.norm(broken) == pytest.approx(1)


def test_a_text_has_the_same_vector_alone_and_padded_in_a_batch():
    texts = ["my bill", "word " * 600, *(f"page {number}" for number in range(20))]
    together = get_embeddings().compute(texts)
    assert together[:3] == pytest.approx(get_embeddings().compute(texts[:3]), abs=1e-5)
    assert together[1] == pytest.approx(get_embeddings().compute(["word " * 700])[0], abs=1e-5)


def test_a_document_is_embedded_once_and_order_is_kept(computed):
    assert get_embeddings().embed_documents(["ccc", "a", "ccc"]) == [[3, 1], [1, 1], [3, 1]]
    assert get_embeddings().embed_documents(["bb", "a"]) == [[2, 1], [1, 1]]
    assert computed == ["a", "ccc", "bb"]


def test_models_do_not_share_vectors(computed):
    get_embeddings().embed_documents(["a"])
    get_embeddings("other/model").embed_documents(["a"])
    assert computed == ["a", "a"]


def test_a_damaged_cache_is_named(computed, tmp_path):
    get_embeddings().embed_documents(["a"])
    next(tmp_path.rglob(VECTORS_FILE)).write_bytes(b"not a database" * 100)
    with pytest.raises(SwitchboardError, match=f"{VECTORS_FILE}.*delete it"):
        get_embeddings().embed_documents(["a"])


def test_a_name_must_be_a_repository():
    with pytest.raises(SwitchboardError, match="not a Hugging Face repository"):
        get_embeddings("minilm")
