"""The shipped apps train and embed nothing at first use. If these fail, run `switchboard record --prepared`."""

import pytest
from switchboard import settings
from switchboard.course.authoring import prepared
from switchboard.models.embeddings import LocalEmbeddings
from switchboard.models.replay import recordings
from switchboard.search import Retriever, load_corpus
from switchboard.support.conversation.offers import REPLIES
from switchboard.support.routing import classifier
from switchboard.support.routing.router import Router, gists_of, taught
from switchboard.support.routing.training_data import load_examples


@pytest.mark.parametrize("app", prepared.shipped_apps(), ids=lambda app: app.slug)
def test_with_an_empty_cache_nothing_is_computed(app, tmp_path, monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_CACHE", str(tmp_path))
    monkeypatch.setattr(classifier, "train", lambda *_: pytest.fail("The router was trained."))
    monkeypatch.setattr(LocalEmbeddings, "compute", lambda *_: pytest.fail("A document was embedded."))
    assert Router(taught(app), app.embeddings).classifier.labels == sorted(taught(app))
    assert not app.gists or classifier.load_or_train(gists_of(app)).labels == sorted(gists_of(app))
    assert Retriever(
        load_corpus(app.documents), questions=load_corpus(app.questions) if app.questions else ()
    ).store


def test_the_replies_to_an_offer_are_learned_already():
    assert (settings.prepared_dir() / classifier.weights_name(load_examples(REPLIES))).is_file()


def test_what_a_lesson_embeds_while_it_is_recorded_reaches_a_new_cache(tmp_path, monkeypatch):
    texts = [f"Chunk {number}" for number in range(20)]
    monkeypatch.setattr(settings, "prepared_dir", lambda: tmp_path)
    with monkeypatch.context() as recording:
        recording.setenv(recordings.SESSION, str(tmp_path))
        vectors = LocalEmbeddings().embed_documents(texts)
    monkeypatch.setenv("SWITCHBOARD_CACHE", str(tmp_path / "new"))
    monkeypatch.setattr(LocalEmbeddings, "compute", lambda *_: pytest.fail("A document was embedded."))
    assert LocalEmbeddings().embed_documents(texts) == vectors
