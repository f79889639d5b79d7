"""data/prepared: the shipped apps' routers and document vectors, so that nobody waits for them at first use."""

import shutil
from importlib import import_module
from pathlib import Path

from switchboard import settings
from switchboard.models import embeddings
from switchboard.search import chunk_pages, load_corpus
from switchboard.search.questions import asked_of
from switchboard.search.retrieval import passage
from switchboard.support import App
from switchboard.support.conversation.offers import REPLIES
from switchboard.support.routing import classifier
from switchboard.support.routing.router import gists_of, taught
from switchboard.support.routing.training_data import load_examples


def shipped_apps() -> list[App]:
    return [import_module(spec.partition(":")[0]).app for spec in settings.SHIPPED_APPS.values()]


def passages_of(app: App) -> list[str]:
    chunks = chunk_pages(load_corpus(app.documents)) if app.documents else []
    asked = asked_of(chunks, load_corpus(app.questions)) if app.questions else {}
    return [*map(passage, chunks), *asked.values()]


def regenerate() -> list[Path]:
    folder = settings.prepared_dir()
    shutil.rmtree(folder, ignore_errors=True)
    of_apps = [examples for app in shipped_apps() for examples in (taught(app), gists_of(app)) if examples]
    for examples in [*of_apps, load_examples(REPLIES)]:
        classifier.save(classifier.load_or_train(examples), folder / classifier.weights_name(examples))
    for app in shipped_apps():
        embeddings.get_embeddings().matrix(passages_of(app), embeddings.prepared_vectors())
    return sorted(folder.iterdir())
