"""The Celery application. A message carries only the id of a job, or where its pieces lie."""

import logging
import os
from contextlib import suppress
from functools import cache
from threading import Semaphore
from typing import Any, NoReturn

from celery import Celery, Signature, group, signals
from django.conf import settings
from filelock import FileLock
from kombu.transport.sqlalchemy import Transport

from mining.work import cores
from webcares.jobs import pieces, presence, runner

log = logging.getLogger(__name__)

FOR_JOBS = "celery"  # the default
FOR_PAGES = "pages"
FOR_PIECES = "pieces"
QUEUES = (FOR_JOBS, FOR_PAGES, FOR_PIECES)

# This transport hands its options to SQLAlchemy, which refuses the one for polling.
Transport.polling_interval = 0.1

app = Celery("webcares")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task
def run_job(job_id: int) -> None:
    runner.run(job_id, over_workers)


@app.task
def run_piece(folder: str, count: int) -> None:
    pieces.run_elsewhere(folder, count, over_workers.cores)


def send(tasks: Signature, queue: str | None = None) -> None:
    """Never fails: the scheduler sends a waiting job again, and a job runs its own pieces."""
    try:
        _make_queues()
        tasks.apply_async(queue=queue, retry=False)
    except Exception as error:
        log.warning("The queue takes no messages: %s", error)


def _send_pieces(folder: str, count: int) -> None:
    send(group(run_piece.s(folder, count) for _ in range(count)), FOR_PIECES)


over_workers = pieces.OverWorkers(_send_pieces, Semaphore(cores()))


@cache
def _make_queues() -> None:
    """One process at a time: on SQLite, the second to make the same queue would fail for good."""
    with app.producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        with FileLock(settings.HOME / "locks" / "queues"):
            for name in QUEUES:
                producer.maybe_declare(app.amqp.queues[name])


def connect() -> None:
    """Ahead of need. If the queue is away, `send` or the worker will report it."""
    with suppress(Exception):
        _make_queues()


def work(jobs: int) -> None:
    """Be a worker: take from the queues in turn, so that no kind of task waits behind a crowd."""
    signals.worker_shutting_down.connect(leave)
    connect()
    with presence.present("worker") as name:
        log.info("%s takes up to %s jobs at once", name, jobs)
        app.Worker(
            pool_cls="threads",
            concurrency=jobs,
            queues=list(QUEUES),
            quiet=True,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            redirect_stdouts=False,
        ).start()


def leave(**_: Any) -> NoReturn:
    """Ends the process now. An import can take longer than any service manager would wait."""
    try:
        runner.excuse_running_jobs()
    finally:
        os._exit(0)
