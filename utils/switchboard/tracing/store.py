"""The store of runs: PostgreSQL if SWITCHBOARD_DATABASE_URL is set, or else a SQLite file in the home folder.

A span's OpenTelemetry attributes are most of its bulk and are seldom read, so they are compressed apart.
"""

import gc
import json
import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path

from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.tracing import in_sqlite
from switchboard.tracing.redaction import hide_secrets
from switchboard.tracing.runs import Run, Span, SpanScore
from switchboard.tracing.tables import Tables, storable

Store = Callable[..., AbstractContextManager[Tables]]  # a call begins a transaction
HAS_TAG = "EXISTS (SELECT 1 FROM {each_tag} WHERE value = ?)"
LACKS_PREFIX = "NOT EXISTS (SELECT 1 FROM {each_tag} WHERE substr(value, 1, length(?)) = ?)"


def store_path() -> Path:
    return settings.home() / "traces.sqlite"


def _stores() -> Iterator[Store]:
    """The store that new runs go to, and then the file of those saved before there was a database."""
    if url := settings.setting("SWITCHBOARD_DATABASE_URL"):
        try:
            from switchboard.tracing import in_postgres
        except ImportError:
            raise SwitchboardError(
                'SWITCHBOARD_DATABASE_URL needs the postgres extra: pip install -e ".[postgres]", or unset it.'
            ) from None
        yield partial(in_postgres.transaction, url)
    path = store_path()
    if not url or path.exists():
        yield partial(in_sqlite.transaction, path)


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
    columns, packed = [], []
    for row, bulk in zip(rows, details, strict=True):
        tags = json.dumps(storable(row["tags"]))
        columns.append((row["id"], row["started"], row["thread"], row["status"], tags, json.dumps(row)))
        packed.append((row["id"], zlib.compress(json.dumps(bulk).encode())))
    store = next(_stores())
    with store(writing=True) as db:
        db.change("{save_run}", columns)
        db.change("{save_details}", packed)
        db.change("{save_score}", scores)


def _outline(span: Span) -> dict[str, object]:
    """A span without its bulk or its unused fields, which would only slow loading down."""
    unused = vars(Span("", id="")) | {"name": None, "attributes": span.attributes, "events": span.events}
    return {name: value for name, value in vars(span).items() if value != unused[name]}


def save_score(run_id: str, *scores: SpanScore) -> None:
    """Scores go to the store that has their run."""
    store, *earlier = _stores()
    if earlier and not _has(store, run_id):
        store = next((other for other in earlier if _has(other, run_id)), store)
    with store(writing=True) as db:
        db.change("{save_score}", [(run_id, *astuple(score)) for score in scores])


def _has(store: Store, run_id: str) -> bool:
    with store() as db:
        return bool(db.select("SELECT 1 FROM {runs} WHERE id = ?", [run_id]))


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
    filters = {HAS_TAG: tag, "thread = ?": thread, "status = ?": status, "started >= ?": since}
    used = {clause: value for clause, value in filters.items() if value is not None}
    limit = None if limit is None or limit < 0 else int(limit)
    chosen = f"{' AND '.join(used) or 'TRUE'} ORDER BY started DESC, rowid DESC"
    chosen += "" if limit is None else f" LIMIT {limit}"
    runs: dict[str, Run] = {}
    for store in _stores():
        with store() as db, _collector_paused():
            for run in _read(db, chosen, list(used.values())):
                runs.setdefault(run.id, run)  # a run that was copied to the database is listed once
    return sorted(runs.values(), key=lambda run: -run.started)[:limit][::-1]


def load_run(run_id: str) -> Run:
    """One stored run in full."""
    for store in _stores():
        with store() as db:
            if details := db.select("SELECT spans FROM {details} WHERE run = ?", [run_id]):
                (run,) = _read(db, "id = ?", [run_id])
                bulk = json.loads(zlib.decompress(details[0][0]))
                for span, (attributes, events) in zip(run.spans, bulk, strict=True):
                    span.attributes, span.events = attributes, events
                return run
    raise SwitchboardError(f"There is no stored run {run_id!r}: `load_runs()` lists those there are.")


def _read(db: Tables, chosen: str, values: Sequence[object]) -> list[Run]:
    rows = db.select("SELECT id, run FROM {runs} WHERE " + chosen, values)
    scores = db.select(
        "SELECT run, name, value, reason, span FROM {scores} "
        "WHERE run IN (SELECT id FROM {runs} WHERE " + chosen + ") ORDER BY rowid",
        values,
    )
    db.release()
    runs = {}
    for run_id, text in rows:
        fields = json.loads(text)
        runs[run_id] = Run(**fields | {"spans": [Span(**span) for span in fields["spans"]]})
    for run_id, *score in scores:
        runs[run_id].scores.append(SpanScore(*score))
    return list(runs.values())


def delete_runs(
    *,
    tags: Sequence[str] = (),
    without_tag_prefix: str = "",
    before: float | None = None,
    dry_run: bool = False,
) -> int:
    """Delete the runs that pass every filter given, with their details and scores, and say how many.

    They have all of `tags`, have no tag that begins with `without_tag_prefix`, and started before the Unix
    time `before`. With `dry_run`, they are only counted.
    """
    values: list[object] = [tags] if isinstance(tags, str) else list(tags)
    clauses = [HAS_TAG] * len(values)
    if without_tag_prefix:
        clauses.append(LACKS_PREFIX)
        values += [without_tag_prefix] * 2
    if before is not None:
        if math.isnan(before):  # PostgreSQL puts every number before it
            raise SwitchboardError("`before` is not a number: give a Unix time.")
        clauses.append("started < ?")
        values.append(before)
    if not clauses:
        raise SwitchboardError("That would delete every run: give `tags`, `without_tag_prefix` or `before`.")
    found = set()
    for store in _stores():
        with store(writing=not dry_run) as db:
            ids = db.select("SELECT id FROM {runs} WHERE " + " AND ".join(clauses) + " ORDER BY id", values)
            if not dry_run:
                db.change("DELETE FROM {runs} WHERE id = ?", ids)
                db.change("DELETE FROM {details} WHERE run = ?", ids)
                db.change("DELETE FROM {scores} WHERE run = ?", ids)
        found.update(ids)
    return len(found)
