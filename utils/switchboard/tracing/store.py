"""The local store of runs: one SQLite file in the learner's home folder, shared by every kernel and command.

A span's OpenTelemetry attributes are most of its bulk and are seldom read, so they are compressed apart.
"""

import gc
import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.tracing.redaction import hide_secrets
from switchboard.tracing.runs import Run, Span, SpanScore

VERSION = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY, started REAL, thread TEXT, status TEXT, tags TEXT, run TEXT
);
CREATE INDEX IF NOT EXISTS runs_by_time ON runs (started);
CREATE TABLE IF NOT EXISTS details (run TEXT PRIMARY KEY, spans BLOB);
CREATE TABLE IF NOT EXISTS scores (
    run TEXT, name TEXT, value REAL, reason TEXT, span TEXT, PRIMARY KEY (run, span, name)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""


def store_path() -> Path:
    return settings.home() / "traces.sqlite"


@contextmanager
def _open() -> Iterator[sqlite3.Connection]:
    """One transaction on a connection of its own, so any thread or process may call at any time."""
    path = store_path()
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db, db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                db.executescript(SCHEMA)
            elif version != VERSION:
                raise SwitchboardError(f"{path} was written by a newer Switchboard: update, or move it away.")
            yield db
    except sqlite3.Error as error:
        raise SwitchboardError(
            f"Cannot use {path} ({error}): check the disk has room, or move the file away to start afresh."
        ) from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no garbage, and the garbage collector would scan them over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def save_run(*runs: Run) -> None:
    """Store runs and their scores, all or none. `trace` calls this; saving a run again replaces it."""
    rows, details, scores = [], [], []
    for run in runs:
        spans = [_outline(span) for span in run.spans]
        bulk = [[span.attributes, span.events] for span in run.spans]
        fields = {name: value for name, value in vars(run).items() if name not in ("state", "scores")}
        rows.append(fields | {"spans": spans})
        details.append(bulk)
        scores += [(run.id, *astuple(score)) for score in run.scores]
    rows, details, scores = hide_secrets([rows, details, scores])
    with _open() as db:
        for row, bulk in zip(rows, details, strict=True):
            columns = [row["id"], row["started"], row["thread"], row["status"], json.dumps(row["tags"])]
            db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", [*columns, json.dumps(row)])
            packed = zlib.compress(json.dumps(bulk).encode())
            db.execute("INSERT OR REPLACE INTO details VALUES (?, ?)", (row["id"], packed))
        db.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?, ?)", scores)


def _outline(span: Span) -> dict[str, object]:
    """A span without its bulk or its unused fields, which would only slow loading down."""
    unused = vars(Span("", id="")) | {"name": None, "attributes": span.attributes, "events": span.events}
    return {name: value for name, value in vars(span).items() if value != unused[name]}


def save_score(run_id: str, score: SpanScore) -> None:
    with _open() as db:
        db.execute("INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?, ?)", (run_id, *astuple(score)))


def load_runs(
    *,
    tag: str | None = None,
    thread: str | None = None,
    status: str | None = None,
    since: float | None = None,
    limit: int | None = None,
) -> list[Run]:
    """Stored runs with their spans and scores, oldest first; `limit` keeps the newest.

    `since` is a Unix time. The spans' `attributes` and `events` are left empty: `load_run` has them.
    """
    filters = {
        "EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ?)": tag,
        "thread = ?": thread,
        "status = ?": status,
        "started >= ?": since,
    }
    used = {clause: value for clause, value in filters.items() if value is not None}
    chosen = f"FROM runs WHERE {' AND '.join(used) or 1} ORDER BY started DESC, rowid DESC LIMIT ?"
    with _open() as db, _collector_paused():
        return _select(db, chosen, [*used.values(), -1 if limit is None else limit])[::-1]


def load_run(run_id: str) -> Run:
    """One stored run in full."""
    with _open() as db:
        runs = _select(db, "FROM runs WHERE id = ?", [run_id])
        if not runs:
            raise SwitchboardError(f"There is no stored run {run_id!r}: `load_runs()` lists those there are.")
        (packed,) = db.execute("SELECT spans FROM details WHERE run = ?", [run_id]).fetchone()
    for span, (attributes, events) in zip(runs[0].spans, json.loads(zlib.decompress(packed)), strict=True):
        span.attributes, span.events = attributes, events
    return runs[0]


def _select(db: sqlite3.Connection, chosen: str, values: list[object]) -> list[Run]:
    db.execute("BEGIN")  # both queries see the same runs
    rows = db.execute(f"SELECT run {chosen}", values).fetchall()
    scores = db.execute(
        f"SELECT * FROM scores WHERE run IN (SELECT id {chosen}) ORDER BY rowid", values
    ).fetchall()
    db.commit()
    runs = {}
    for (text,) in rows:
        fields = json.loads(text)
        runs[fields["id"]] = Run(**fields | {"spans": [Span(**span) for span in fields["spans"]]})
    for run_id, *score in scores:
        runs[run_id].scores.append(SpanScore(*score))
    return list(runs.values())
