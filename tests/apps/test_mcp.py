import json
import runpy
import shutil
import socket
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import uvicorn
from companies import Talk, company
from langchain_core.utils.function_calling import convert_to_openai_tool
from loopback import refusing, serve
from switchboard.errors import SwitchboardError
from switchboard.models import calls, together
from switchboard.support import mcp_tools
from switchboard.support.agents.mcp import Server
from switchboard.support.agents.tools import from_context, wait_for
from switchboard.support.approvals import ledger
from switchboard.support.approvals.unfinished import UNKNOWN

SERVER = Path(__file__).with_name("orders_server.py")


@pytest.fixture
def log(tmp_path):
    (tmp_path / "calls").touch()
    return tmp_path / "calls"


def noted(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


@contextmanager
def over_http(log):
    app = runpy.run_path(SERVER)["orders_server"](log).streamable_http_app()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        (thread := threading.Thread(target=server.run, args=([listening],), daemon=True)).start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def refund_is_asked_for(tools, amount=5):
    app = company(
        *tools, needs_approval=["refund"], examples={"orders": ["refund my order", "where is my order"]}
    )
    both = together(calls("orders_status", customer_id="eve"), calls("refund", amount=amount, customer="eve"))
    return Talk(app, both, design="team")


def check_the_whole_way(tools, log):
    shown = [convert_to_openai_tool(from_context(tool))["function"]["parameters"] for tool in tools]
    assert [list(schema["properties"]) for schema in shown] == [[], ["amount"]]
    talk = refund_is_asked_for(tools)
    assert (talk.run.status, noted(log)) == ("waiting_for_approval", [["status", "ada", None]])
    assert "It has shipped." in talk.run.evidence
    assert talk.approvals.approve(talk.proposal, "me").entry.result == "Refunded $5."
    assert not talk.approvals.approve(talk.proposal, "me").applied
    assert noted(log)[1:] == [["refund", "ada", 5, f"fern_books-{talk.proposal}"]]


def test_a_team_uses_a_server_over_http(log):
    with over_http(log) as url:
        check_the_whole_way(mcp_tools(url), log)
        assert [tool.name for tool in mcp_tools(url, ["refund"])] == ["refund"]
        with pytest.raises(SwitchboardError, match=r"no tool 'pay': choose from orders\.status, refund"):
            mcp_tools(url, ["pay"])


def test_a_team_uses_a_server_over_stdio_from_any_folder_of_the_project(log, monkeypatch):
    Path("switchboard.toml").write_text('app = "shop"')
    shutil.copy(SERVER, "orders.py")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    monkeypatch.setenv("SWITCHBOARD_ACTION_TIMEOUT", "240")  # Python starts slowly on a busy machine
    monkeypatch.setenv("SHOP_SECRET", "not for the server")
    check_the_whole_way(mcp_tools([sys.executable, "orders.py"], env={"ORDERS_LOG": str(log)}), log)


def test_a_refusal_waits_and_a_slow_payment_is_in_doubt(log, monkeypatch):
    with over_http(log) as url:
        talk = refund_is_asked_for(mcp_tools(url), amount=500)
        with pytest.raises(SwitchboardError, match=r"refund refused: .*more than was paid"):
            talk.approvals.approve(talk.proposal, "me")
        assert len(talk.approvals.pending()) == 1
        # Only the reviewer's wait is cut short, however long connecting takes.
        monkeypatch.setattr(ledger, "settings", SimpleNamespace(seconds=lambda name, default: 0.2))
        assert talk.approvals.approve(talk.proposal, "me", amount=13).entry.result == UNKNOWN
        for _ in range(300):
            time.sleep(0.1 * (len(noted(log)) < 2))
    assert [call[:3] for call in noted(log)[1:]] == [["refund", "ada", 13]]


def test_nothing_is_done_if_the_server_is_dead_at_approval(log):
    with over_http(log) as url:
        talk = refund_is_asked_for(mcp_tools(url))
    with pytest.raises(SwitchboardError, match=r"Cannot reach the MCP server 127\.0\.0\.1"):
        talk.approvals.approve(talk.proposal, "me")
    assert (len(talk.approvals.pending()), talk.records.ledger(), len(noted(log))) == (1, [], 1)


def test_nothing_is_done_if_the_server_never_answers_the_greeting(log, monkeypatch):
    with over_http(log) as url:
        listed = wait_for(Server(url, {}, {}, Path.cwd()).tools())[-1]
    with serve(lambda request: None) as silent:
        refund = Server(silent.url, {}, {}, Path.cwd()).tool(listed)
        talk = Talk(company(refund, needs_approval=["refund"]), calls("refund", amount=5))
        monkeypatch.setenv("SWITCHBOARD_ACTION_TIMEOUT", "6")
        with pytest.raises(SwitchboardError, match=r"Cannot reach .* in 3 s"):
            talk.approvals.approve(talk.proposal, "me")
    assert talk.records.ledger() == []


def test_a_server_that_cannot_be_used_is_one_sentence_with_no_key_in_it():
    with refusing() as closed, serve(lambda request: (401, {})) as strict:
        for url in (closed, strict.url):
            with pytest.raises(SwitchboardError, match=r"server 127\.0\.0\.1: check its address and key\.$"):
                mcp_tools(f"{url}/mcp?key=secret", headers={"Authorization": "Bearer secret"})
    assert strict.requests[0].headers["Authorization"] == "Bearer secret"
    for command in (["./no-such-program"], [sys.executable, "-S", "no_such_script.py"]):
        with pytest.raises(SwitchboardError, match=r"check its command, and mcp\.log"):
            mcp_tools(command)
    with pytest.raises(SwitchboardError, match="names no MCP server"):
        mcp_tools("python orders.py")
