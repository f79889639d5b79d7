"""`switchboard serve` and `switchboard worker` as real processes, on PostgreSQL and the recorded model."""

import json
import subprocess
import sys
import time

import httpx2
import loopback
import pytest
from switchboard.server import Keys
from switchboard.support import Storage
from switchboard.support.channels.kinds import sample_event
from switchboard.support.channels.signatures import sign

pytestmark = pytest.mark.extras
COMMAND = [sys.executable, "-m", "switchboard"]
REFUND = "Please refund the duplicate charge on my bill"
WAITING_FOR_A_LOCK = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


def until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def event(number, conversation):
    sample = json.loads(sample_event("chatwoot"))
    sample["conversation"]["id"] = conversation
    return json.dumps(sample | {"id": number, "content": REFUND}).encode()


@pytest.fixture
def chatwoot(monkeypatch):
    with loopback.serve(lambda request: (200, {})) as stub:
        for name, value in {"URL": stub.url, "TOKEN": "token", "SECRET": "secret"}.items():
            monkeypatch.setenv(f"SWITCHBOARD_CHATWOOT_{name}", value)
        yield stub


@pytest.fixture
def worker(postgres, chatwoot, tmp_path):
    with (tmp_path / "worker.log").open("w") as log:
        process = subprocess.Popen([*COMMAND, "worker"], stderr=log)
    yield process
    process.kill()
    process.wait()
    said = (tmp_path / "worker.log").read_text()
    print(said)
    assert not any(word in said for word in ("Traceback", "duplicate charge", "chatwoot/1"))


def test_a_server_and_a_worker_outlive_the_database_and_stop_cleanly(
    postgres, chatwoot, worker, running, port
):
    records = Storage.open().records
    reviewer = {"Authorization": f"Bearer {Keys(records).add('ana', 'reviewer')}"}
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)

    def deliver(number, conversation):
        body = event(number, conversation)
        return client.post("/webhooks/chatwoot", content=body, headers=sign("chatwoot", body))

    with running([*COMMAND, "serve", "--port", port], port), client:
        assert [deliver(1, 1).json() for _ in range(2)] == [
            [{"outcome": "queued"}],
            [{"outcome": "duplicate"}],
        ]
        until(lambda: chatwoot.requests)
        until(lambda: not records.letter_queue.unfinished())

        postgres.stop()
        for response in (deliver(2, 2), client.get("/healthz")):
            assert response.status_code == 503 and response.headers["Retry-After"]
        postgres.start()
        until(lambda: deliver(2, 2).status_code == 200)
        until(lambda: len(chatwoot.requests) == 2)

        # Holding the thread keeps the worker in the middle of a turn for as long as we like.
        with records.lock("C001/chatwoot/1/3", "thread"):
            assert [deliver(number, 3).status_code for number in (3, 4)] == [200, 200]
            until(lambda: records.query(WAITING_FOR_A_LOCK))
            worker.terminate()
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(1)
        assert worker.wait(180) == 0
        assert [request.path.split("/")[-2] for request in chatwoot.requests] == ["1", "2", "3"]
        assert [item.id for item in records.event_queue.unfinished()] == ["chatwoot/1/4"]

        (proposal,) = client.get("/v1/approvals", headers=reviewer).json()
        decided = client.post(f"/v1/approvals/{proposal['id']}", json={"action": "approve"}, headers=reviewer)
        assert decided.json()["applied"] and records.refunds()["CH-1011"] == 4500
        assert records.letter_queue.due() == ["chatwoot/1/3"]  # the outcome waits for the next worker


def test_a_turn_that_loses_the_database_is_answered_once_it_is_back(
    postgres, chatwoot, worker, running, port
):
    records = Storage.open().records
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
    with running([*COMMAND, "serve", "--port", port], port), client:
        with records.lock("C001/chatwoot/1/1", "thread"):
            body = event(1, 1)
            client.post("/webhooks/chatwoot", content=body, headers=sign("chatwoot", body)).raise_for_status()
            until(lambda: records.query(WAITING_FOR_A_LOCK))
            postgres.stop()
        # Long enough for the worker to give up on marking its job as finished, too.
        assert [client.get("/healthz").status_code for _ in range(3)] == [503] * 3
        postgres.start()
        until(lambda: chatwoot.requests)
        until(lambda: not records.letter_queue.unfinished())
    assert len(chatwoot.requests) == 1 and not records.event_queue.unfinished()
