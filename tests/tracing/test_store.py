import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from switchboard.errors import SwitchboardError
from switchboard.models import calls
from switchboard.tracing import Run, attach_score, load_run, load_runs, save_run, trace
from switchboard.tracing.store import store_path
from traced import agent, supervised


def test_a_run_comes_back_as_it_was_with_its_scores():
    run = trace(supervised(), "Why?", tags=["demo"])
    attach_score(run, "grounded", 0, "first try")
    attach_score(run, "grounded", 1, "second try")
    attach_score(run, "arguments", None, "cannot tell", span=run.spans[3])

    assert [(score.value, score.span) for score in run.scores] == [
        (1, run.spans[0].id),
        (None, run.spans[3].id),
    ]
    assert load_run(run.id) == run
    (listed,) = load_runs()
    assert (listed.scores, listed.audit_trail()) == (run.scores, run.audit_trail())


def test_runs_are_filtered_and_oldest_first():
    save_run(
        Run("c", started=3, tags=["live"], thread="t"),
        Run("a", started=1, tags=["live", "x' OR 1 --"]),
        Run("b", started=2, tags=["lively"], status="failed", thread="t"),
    )

    def questions(**filters):
        return "".join(run.question for run in load_runs(**filters))

    assert [questions(), questions(limit=2), questions(since=3)] == ["abc", "bc", "c"]
    assert [questions(tag="live"), questions(tag="x' OR 1 --")] == ["ac", "a"]
    assert questions(thread="t", status="failed") == "b"


def test_mistakes_are_named():
    run = Run()
    with pytest.raises(SwitchboardError, match="no stored run"):
        load_run("nothing")
    with pytest.raises(SwitchboardError, match="not part of this run"):
        attach_score(run, "a", 1, span="elsewhere")
    for value in ("good", float("nan")):
        with pytest.raises(SwitchboardError, match="give a number"):
            attach_score(run, "a", value)


def test_several_processes_can_create_and_fill_the_store_at_once():
    code = "from switchboard.tracing import Run, save_run; print(flush=True); input()\n"
    code += "for _ in range(15): save_run(Run())"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", code], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", code], **pipes) as second,
    ):
        for writer in (first, second):
            writer.stdout.readline()
        for writer in (first, second):
            writer.stdin.write(b"\n")
            writer.stdin.flush()
    assert (first.returncode, second.returncode, len(load_runs())) == (0, 0, 30)


def test_a_newer_store_is_refused():
    with closing(sqlite3.connect(store_path())) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(SwitchboardError, match="newer Switchboard"):
        load_runs()


def test_a_damaged_store_does_not_cost_the_answer(caplog):
    store_path().write_bytes(b"not a database, and long enough to show it" * 10)
    assert trace(agent("Hello."), "Hi").answer == "Hello."
    assert "not saved" in caplog.text and "traces.sqlite" in caplog.text


def test_the_values_of_secret_settings_never_reach_the_store(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-SECRET-1")
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    Path(".env").write_text("TAVILY_API_KEY='second\"SECRET-2'\n", encoding="utf-8")
    graph = agent(calls("get_bill", month='second"SECRET-2'), ValueError("bad key first-SECRET-1"))
    run = trace(graph, "My password is first-SECRET-1")
    attach_score(run, "leak", 0, "it said first-SECRET-1")

    stored = load_run(run.id)
    assert stored.question == "My password is [key]"
    assert "SECRET-" not in repr([vars(stored), *map(vars, stored.spans), run.to_json()])
    assert b"SECRET-" not in store_path().read_bytes()
