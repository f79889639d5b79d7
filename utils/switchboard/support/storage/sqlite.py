"""Threads and notes in SQLite files."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.sqlite import SqliteStore

from switchboard.errors import Unavailable
from switchboard.sqlite import BUSY_SECONDS, explained
from switchboard.support.storage.checkpoints import Threads


class Checkpointer(Threads, SqliteSaver):
    path: Path

    @contextmanager
    def cursor(self, transaction: bool = True) -> Iterator[sqlite3.Cursor]:
        with explained(self.path), super().cursor(transaction) as cursor:
            yield cursor

    def keep_latest(self, thread_id: str) -> None:
        latest = "SELECT MAX(checkpoint_id) FROM checkpoints WHERE thread_id = ?1 AND checkpoint_ns = ''"
        with self.cursor() as cursor:
            for table in ("writes", "checkpoints"):
                sql = f"DELETE FROM {table} WHERE thread_id = ?1 AND checkpoint_id != ({latest})"
                cursor.execute(sql, [thread_id])

    def thread_ids(self, prefix: str = "") -> list[str]:
        with self.cursor() as cursor:
            sql = "SELECT DISTINCT thread_id FROM checkpoints WHERE substr(thread_id, 1, ?) = ?"
            return [name for (name,) in cursor.execute(sql, [len(prefix), prefix])]


class Store(SqliteStore):
    path: Path

    def batch(self, ops: Any) -> Any:
        with explained(self.path):
            return super().batch(ops)


Kept = TypeVar("Kept", Checkpointer, Store)


def _open(kind: type[Kept], path: str | Path, **options: Any) -> Kept:
    path = Path(path).expanduser()
    # Two processes that create the tables at once would trip over each other.
    with explained(path), FileLock(path.with_suffix(".lock")):
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False, **options)
        connection.execute("PRAGMA secure_delete = ON")  # what is erased must not stay in a free page
        kept = kind(connection)
        kept.path = path
        weakref.finalize(kept, connection.close)
        if (
            not path.stat().st_size
        ):  # a new file has nothing to lose, so its dozen steps need not wait for the disk
            connection.execute("PRAGMA synchronous = OFF")
        kept.setup()
        connection.execute("PRAGMA synchronous = FULL")
    return kept


def open_checkpointer(path: str | Path) -> Checkpointer:
    """Threads in a file, for use from any thread, from async code and from several processes."""
    return _open(Checkpointer, path)


def open_store(path: Path) -> Store:
    return _open(Store, path, isolation_level=None)


def compact(path: Path) -> None:
    """Write a file afresh and empty its log. A deleted row can otherwise stay in either, and keeps its space."""
    with explained(path), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as connection:
        connection.execute("VACUUM")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise Unavailable(
                f"The rows are deleted, but a program that is reading {path} keeps copies in its log: close it."
            )
