"""The real Pinecone client against a loopback stub of its data-plane API."""

from collections import defaultdict
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from loopback import refusing, serve
from switchboard.errors import SwitchboardError
from switchboard.search.retrieval import open_retriever

pytestmark = pytest.mark.extras
KEY = "pcsk_made_up"


class Index:
    def __init__(self):
        self.namespaces = defaultdict(dict)
        self.upserted = []

    def __call__(self, request):
        if request.headers["Api-Key"] != KEY:
            return 401, {"error": {"message": f"Invalid API key {request.headers['Api-Key']}"}}
        url = urlsplit(request.path)
        body = dict(parse_qsl(url.query)) if request.method == "GET" else request.json
        records = self.namespaces[body["namespace"]]
        match url.path:
            case "/vectors/list":  # one id a page, so that paging is exercised
                rest = [key for key in sorted(records) if key > body.get("paginationToken", "")]
                more = {"pagination": {"next": rest[0]}} if len(rest) > 1 else {}
                return 200, {"vectors": [{"id": key} for key in rest[:1]], **more}
            case "/vectors/upsert":
                if not all(record["id"].isascii() for record in body["vectors"]):
                    return 400, {"code": 3, "message": "Vector ID must be ASCII"}
                records.update({record["id"]: record for record in body["vectors"]})
                self.upserted += [record["metadata"]["chunk"] for record in body["vectors"]]
                return 200, {"upsertedCount": len(body["vectors"])}
            case "/vectors/delete":
                for key in body["ids"]:
                    del records[key]
                return 200, {}
            case "/query":
                matches = [
                    {"id": key, "score": np.dot(row["values"], body["vector"]), "metadata": row["metadata"]}
                    for key, row in records.items()
                ]
                return 200, {"matches": sorted(matches, key=lambda match: -match["score"])[: body["topK"]]}
        return 404, {}


@pytest.fixture
def index(monkeypatch):
    with serve(index := Index()) as stub:
        monkeypatch.setenv("SWITCHBOARD_VECTOR_STORE", "pinecone")
        monkeypatch.setenv("PINECONE_HOST", stub.url)
        monkeypatch.setenv("PINECONE_API_KEY", KEY)
        yield index


@pytest.fixture
def guide(tmp_path):
    path = tmp_path / "café.md"
    path.write_text("## Hours\nOpen at nine.\n## Parking\nFree.\n## Dogs\nWelcome.", encoding="utf-8")
    return path


def test_it_ranks_as_the_embedded_store_does(index, guide, monkeypatch):
    hits = open_retriever(guide).search("can I bring my puppy")
    assert len(index.upserted) == 3
    monkeypatch.setenv("SWITCHBOARD_VECTOR_STORE", "embedded")
    assert hits == open_retriever(guide).search("can I bring my puppy")


def test_only_changes_are_sent_and_other_namespaces_are_left_alone(index, guide):
    index.namespaces["theirs"]["x"] = {}
    open_retriever(guide)
    index.upserted.clear()
    guide.write_text("## Hours\nOpen at nine.\n## Parking\nTwo dollars.", encoding="utf-8")
    open_retriever(guide)
    assert index.upserted == ["café#parking"]
    assert [len(records) for records in index.namespaces.values()] == [1, 2]


def test_a_wrong_key_is_named_and_not_shown(index, guide, monkeypatch):
    monkeypatch.setenv("PINECONE_API_KEY", "pcsk_wrong")
    with pytest.raises(SwitchboardError, match="check PINECONE_API_KEY") as raised:
        open_retriever(guide)
    assert "pcsk_wrong" not in str(raised.value)


def test_an_unreachable_or_missing_host_is_named(index, guide, monkeypatch):
    with refusing() as url, pytest.raises(SwitchboardError, match="check PINECONE_HOST"):
        monkeypatch.setenv("PINECONE_HOST", url)
        open_retriever(guide)
    monkeypatch.delenv("PINECONE_HOST")
    with pytest.raises(SwitchboardError, match="needs PINECONE_HOST"):
        open_retriever(guide)
