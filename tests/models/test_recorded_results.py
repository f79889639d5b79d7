"""The small models' recorded results."""

import base64
import json

import numpy as np
import pytest
from switchboard.models import embeddings, entailment
from switchboard.models.replay import recordings

LOCKED = "Your account is locked after 5 failed sign-ins.", "Your account is not locked."  # from lesson 14


@pytest.fixture
def computed(monkeypatch):
    pairs = []
    monkeypatch.setattr(
        entailment, "_computed", lambda *pair: pairs.append(pair) or entailment.Relation(0, 0, 1)
    )
    entailment.relation.cache_clear()
    yield pairs
    entailment.relation.cache_clear()


def test_a_lessons_pair_needs_no_model(computed):
    assert (entailment.relation(*LOCKED).contradicts > 0.9, computed) == (True, [])


def test_with_recordings_off_the_model_runs(computed, monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "off")
    entailment.relation(*LOCKED)
    assert computed == [LOCKED]


def test_a_users_own_pair_is_computed_and_not_kept(computed, monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "use")
    entailment.relation("My PIN is 4417.", "I have a PIN.")
    assert (len(computed), list(recordings.own_dir().glob("*"))) == (1, [])


def recorded_by(model):
    stored = [json.loads(path.read_bytes()) for path in sorted(recordings.shipped_dir().glob("*.json"))]
    ours = [(found["request"], found["reply"]["content"]) for found in stored if found["model"] == model]
    assert ours
    return ours


def test_the_recorded_relations_are_what_the_model_gives():
    for pair, shares in recorded_by(entailment.NAME)[::10]:
        assert entailment._computed(**pair)._asdict() == pytest.approx(json.loads(shares), abs=0.002)


def test_the_recorded_vectors_are_what_the_model_gives_and_need_no_model(monkeypatch):
    requests, packed = zip(*recorded_by(embeddings.DEFAULT)[::10], strict=True)
    texts = [request["text"] for request in requests]
    recorded = np.array([np.frombuffer(base64.b64decode(vector), dtype=np.float32) for vector in packed])
    assert embeddings._embed(embeddings.DEFAULT, texts) == pytest.approx(recorded, abs=1e-5)
    embeddings._remembered.cache_clear()
    monkeypatch.delattr(embeddings, "_embed")
    assert embeddings.get_embeddings().embed_query(texts[0]) == recorded[0].tolist()
