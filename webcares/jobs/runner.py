"""Running a job in a worker.

Messages arrive at least once, and the conditional claim makes a second one harmless. A worker
holds a job's lock while it runs it; `upkeep` queues a running job again whose lock is free. So a
job's function must be safe to run again: it publishes its work in one commit, at its end.
"""

import logging
import re
import threading
import time
from types import TracebackType
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import F
from django.utils import timezone

from mining.errors import Cancelled, InputError, disk_is_full
from mining.plain_text import cleaned
from mining.work import Spreader, Work, on_this_machine
from webcares.jobs import memory, presence
from webcares.jobs.arguments import from_json
from webcares.jobs.models import Job, State
from webcares.jobs.names import function_named
from webcares.jobs.uploads import DISK_FULL, uploads_folder
from webcares.sites.access import Need, granted

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.4

_running: set[int] = set()


def run(job_id: int, spreader: Spreader = on_this_machine) -> None:
    waiting = Job.objects.filter(pk=job_id, state=State.QUEUED)
    try:
        if job := waiting.first():
            with presence.claim(job.lock_file) as won:
                if won and waiting.update(state=State.RUNNING, attempts=F("attempts") + 1):
                    _running.add(job_id)
                    try:
                        _attempt(Job.objects.get(pk=job_id), spreader)
                    finally:
                        _running.discard(job_id)
                        memory.give_back()
    except (OperationalError, InterfaceError) as error:
        log.warning("Job %s lost the database, and will be tried again: %s", job_id, error)
    finally:
        if not connection.in_atomic_block:
            connection.close()  # the database may have restarted by the next job


def _attempt(job: Job, spreader: Spreader) -> None:
    log.info("Job %s starts (attempt %s): %s, for %s", job.pk, job.attempts, job, job.site.slug)
    started = time.monotonic()
    try:
        with Heartbeat(job, spreader) as work:
            result = call(job, work)
        kept = result if isinstance(result, dict) and not job.key else {}
        job.end(state := State.DONE, progress=1, result=kept, message=kept.get("message", ""))
    except Cancelled:
        job.end(state := State.CANCELLED, message="")
    except Exception as error:
        if isinstance(error, OperationalError | InterfaceError) and not disk_is_full(error):
            raise
        job.end(state := State.FAILED, message=explained(error, job))
    log.info("Job %s is %s after %.1f s", job.pk, state, time.monotonic() - started)


def call(job: Job, work: Work) -> Any:
    """A job asks for its user's role again, since that can change while it waits."""
    if job.need and Need[job.need] not in granted(job.user or AnonymousUser(), job.site):
        who = job.user or "Whoever started it"
        raise InputError(f"{who} no longer has the role that this job needs. Nothing was changed.")
    if not job.arguments:  # they named a visitor who has been erased
        raise Cancelled
    args, keywords = from_json(job.arguments)
    return function_named(job.name)(*args, work=work, **keywords)


def excuse_running_jobs() -> None:
    """Before a clean stop, which must not count as one of a job's few attempts."""
    if running := list(_running):
        Job.objects.filter(pk__in=running, state=State.RUNNING).update(attempts=F("attempts") - 1)


def explained(error: Exception, job: Job) -> str:
    if isinstance(error, InputError):
        return without_upload_folders(str(error))
    if isinstance(error, ObjectDoesNotExist):
        return "What this job was to work on has been deleted."
    log.error("Job %s (%s) failed", job.pk, job.title, exc_info=error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Nothing was changed."
    if disk_is_full(error):
        return DISK_FULL
    return f"A fault in Web-Cares stopped this job ({type(error).__name__}). See the server's log."


def without_upload_folders(message: str) -> str:
    return re.sub(re.escape(str(uploads_folder())) + r"[/\\]\w+[/\\]\w+[/\\]", "", message)


class Heartbeat:
    """While the job runs, writes its progress to the row and reads the wish to cancel."""

    def __init__(self, job: Job, spreader: Spreader) -> None:
        self._row = Job.objects.filter(pk=job.pk, state=State.RUNNING, attempts=job.attempts)
        self._progress, self._message = 0.0, ""
        self._work = Work(self._note, spreader)
        self._ended = threading.Event()

    def __enter__(self) -> Work:
        threading.Thread(target=self._beat, daemon=True).start()
        return self._work

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._ended.set()

    def _note(self, share: float, message: str) -> None:
        self._progress, self._message = share, cleaned(message) or self._message

    def _beat(self) -> None:
        while not self._ended.wait(BEAT_SECONDS):
            try:
                wanted = self._row.filter(cancelling=False).update(
                    progress=self._progress, message=self._message, heartbeat=timezone.now()
                )
            except Error:
                connection.close()  # it may be restarting; the next beat connects again
                continue
            if not wanted:
                self._work.cancel()
        connection.close()
