"""Handing conversations to workers on any machine, through Procrastinate's queue in PostgreSQL.

A job only says "look at this conversation". The events and their order are in our own tables, so a job that is
lost or run twice does no harm.
"""

import asyncio
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

import procrastinate
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from procrastinate.schema import SchemaManager

from switchboard.errors import Unavailable
from switchboard.postgres import PATIENCE, explained, setting_up
from switchboard.server.guards import log, log_fault
from switchboard.server.postman import Postman
from switchboard.server.rounds import sweeping
from switchboard.support.storage.postgres import PostgresDatabase

TASK = "conversation"
STALLED_SECONDS = 60  # without a heartbeat, after which a worker's jobs are cleared away
QUEUED = "SELECT queueing_lock FROM procrastinate_jobs WHERE status = 'todo'"


@contextmanager
def deferring(database: PostgresDatabase) -> Iterator[Callable[[str], None]]:
    """Yields the function that wakes a conversation, by queueing a job unless one waits already."""
    # It logs a job's arguments, and they name people.
    logging.getLogger("procrastinate").setLevel(logging.CRITICAL)
    with setting_up(database.url, database.schema) as connection, connection.transaction():
        if "procrastinate_jobs" not in database.tables():
            connection.execute(SchemaManager.get_schema())
    queue = procrastinate.App(connector=procrastinate.SyncPsycopgConnector()).open(database.pool)

    def wake(conversation: str) -> None:
        with suppress(AlreadyEnqueued, ConnectorException, Unavailable):  # the next sweep finds it
            # Asked first, because PostgreSQL writes each refused job to its log.
            if not database.query(f"{QUEUED} AND queueing_lock = ?", conversation):
                queue.configure_task(TASK, queueing_lock=conversation).defer(conversation=conversation)

    yield wake


class Sweeper(Postman):
    def due(self) -> list[str]:
        """Only those with no job, so that a long backlog costs each sweep one more query and not thousands."""
        queued = {name for (name,) in self.gateway.service.records.query(QUEUED)}
        return [name for name in super().due() if name not in queued]


def run_worker(postman: Postman, database: PostgresDatabase, concurrency: int) -> None:
    """Until a signal to stop, after which the turns under way are finished. A second signal ends it at once."""
    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    # Async psycopg refuses Windows' default event loop.
    loop = asyncio.SelectorEventLoop if sys.platform == "win32" else None
    with (
        deferring(database) as wake,
        sweeping(Sweeper(postman.gateway), wake, stop),
        asyncio.Runner(loop_factory=loop) as runner,
    ):
        # Jobs run in the loop's threads, of which there would be only four more than there are cores.
        runner.get_loop().set_default_executor(ThreadPoolExecutor(concurrency + 1))
        runner.get_loop().set_exception_handler(_log_unawaited)
        log.info("The worker is ready.")
        while not stop.is_set():
            try:
                with explained(ConnectorException), explained():
                    runner.run(_work(postman, database, concurrency, stop))
            except Unavailable as error:  # Procrastinate gives up when the server goes away
                log_fault(error)
                time.sleep(1)


def _log_unawaited(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Nothing awaits a job, which fails if the server goes away as it ends. asyncio would log the driver's words."""
    log_fault(context.get("exception") or RuntimeError())


async def _work(
    postman: Postman, database: PostgresDatabase, concurrency: int, stop: threading.Event
) -> None:
    async def configure(connection: Any) -> None:
        await connection.set_autocommit(True)
        await connection.execute(f"SET search_path = {database.schema}")

    connector = procrastinate.PsycopgConnector(
        conninfo=database.url,
        kwargs={"connect_timeout": PATIENCE},
        configure=configure,
        min_size=1,
        max_size=2,
        timeout=PATIENCE,
    )
    queue = procrastinate.App(connector=connector)

    @queue.task(name=TASK)
    def work(conversation: str) -> None:
        try:
            postman.work(conversation, stop.is_set)
        except Exception as error:  # Procrastinate's own log is off
            log_fault(error)

    # A pool that is opened while the server is down waits longer after each try, long after it is back.
    await asyncio.to_thread(database.query, "SELECT 1")
    async with queue.open_async():
        worker = asyncio.create_task(
            queue.run_worker_async(
                concurrency=concurrency,
                delete_jobs="always",
                fetch_job_polling_interval=1,
                install_signal_handlers=False,
            )
        )
        clearing = asyncio.create_task(_clear_stalled(queue))
        while not (worker.done() or stop.is_set()):
            await asyncio.wait([worker], timeout=0.2)
        clearing.cancel()
        worker.cancel()  # which lets the jobs under way finish
        with suppress(asyncio.CancelledError):
            await worker


async def _clear_stalled(queue: procrastinate.App) -> None:
    """A dead worker's jobs block nothing, since the sweep queues others. But they name conversations."""
    while True:
        with suppress(ConnectorException):  # the server is down, or another worker was quicker
            for job in await queue.job_manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS):
                await queue.job_manager.finish_job(job, Status.FAILED, delete_job=True)
        await asyncio.sleep(STALLED_SECONDS)
