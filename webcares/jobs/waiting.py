"""How long a request waits for slow work, and the job that takes over from there."""

import hashlib
import threading
import time
from bisect import insort
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from mining.errors import Cancelled
from mining.work import Work
from webcares.accounts.models import User
from webcares.jobs import memory, queue
from webcares.jobs.arguments import from_json, to_json
from webcares.jobs.models import UNFINISHED, Job, State
from webcares.jobs.names import path_of
from webcares.sites.models import Site

LEAST_PATIENCE = 0.05
OVERTIME = 4
"""So many times its patience, a request's work goes on in the server. A worker, which starts cold,
would take longer over a small task; and a script waits that long rather than follow a job."""
ASKS_AGAIN_WITHIN = timedelta(minutes=2)


class Pending(Exception):
    """The result is not there yet. Ask again when `job` is done."""

    def __init__(self, job: Job) -> None:
        self.job = job


@dataclass(frozen=True)
class Outdated:
    """A page shows a result of that time, while `job` makes the next."""

    made: datetime
    job: Job


@dataclass(frozen=True)
class _Waiter:
    user: User | None
    url: str
    deadline: float
    outdated: list[Outdated] | None
    awaited: frozenset[str]
    """The keys of the jobs that have ended since this question was first asked."""

    def job_key(self, key: str) -> str:
        """Where no earlier result would do, it also tells which question the job answers."""
        return key if self.outdated is not None else (_asking(self.url) + key)[: len(key)]


def _asking(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:16]


_waiter: ContextVar[_Waiter | None] = ContextVar("waiter", default=None)
for_a_page: ContextVar[bool] = ContextVar("for a page", default=False)
"""True within a job that took over from a request."""
in_the_server: ContextVar[bool] = ContextVar("in the server", default=False)
"""True within the work that a request has begun, and may yet hand over."""


def leave_to_a_worker() -> None:
    """For work that is sure to outlast the `OVERTIME`, so that the server need not begin it."""
    if in_the_server.get():
        raise Cancelled


@contextmanager
def impatient(
    user: User | None, url: str, times: int = 1, outdated: list[Outdated] | None = None
) -> Iterator[None]:
    """For the time of a request, slow `cached` functions raise `Pending` instead of blocking.

    Given `outdated`, they return their result from before an import, and list it there.
    Otherwise, they return only such a result as the same user was told to wait for.
    """
    waiter, awaited = None, {}
    if settings.PAGE_PATIENCE is not None and not for_a_page.get():
        if outdated is None and user:
            since = timezone.now() - ASKS_AGAIN_WITHIN
            jobs = Job.objects.filter(user=user, state=State.DONE, heartbeat__gt=since)
            awaited = dict(jobs.filter(key__startswith=_asking(url)).values_list("pk", "key"))
        deadline = time.time() + times * settings.PAGE_PATIENCE
        waiter = _Waiter(user, url, deadline, outdated, frozenset(awaited.values()))
    token = _waiter.set(waiter)
    try:
        yield
    finally:
        _waiter.reset(token)
    if awaited:  # The answer is given, so the next question gets the lines that came since.
        Job.objects.filter(pk__in=awaited).update(key="")


def has_waited(key: str) -> bool:
    return bool((waiter := _waiter.get()) and waiter.job_key(key) in waiter.awaited)


@contextmanager
def patient() -> Iterator[None]:
    """For a job that computes a page's results, and so waits for them."""
    token = for_a_page.set(True)
    try:
        yield
    finally:
        for_a_page.reset(token)


def make_do(made: datetime, job: Job) -> bool:
    """Whether the request takes an earlier result. If so, it is listed, the oldest first."""
    waiter = _waiter.get()
    if not waiter or waiter.outdated is None:
        return False
    insort(waiter.outdated, Outdated(made, job), key=attrgetter("made"))
    return True


@dataclass(frozen=True)
class Slow:
    """Work that leaves its result where asking again will find it."""

    site: Site
    title: str
    key: str
    call: partial[Any]
    """Of a function at the top of a module, which takes `work`."""
    is_kept: Callable[[], bool]

    def result(self, compute: Callable[[Work], Any], work: Work) -> Any:
        """What `compute` returns. Within a request, only if that comes in time."""
        if not (waiter := _waiter.get()):
            return compute(work)
        own = Job.objects.filter(key=waiter.job_key(self.key), user=waiter.user, cancelling=False)
        if job := own.filter(state__in=UNFINISHED).first():
            raise Pending(job)
        outcome = _in_background(partial(compute, work := Work()))
        if wait([outcome], max(waiter.deadline - time.time(), LEAST_PATIENCE)).done:
            with suppress(Cancelled):
                return outcome.result()
        overtime = threading.Timer(OVERTIME * (settings.PAGE_PATIENCE or 0), work.cancel)
        overtime.daemon = True
        overtime.start()
        job = self._hand_over(waiter)
        outcome.add_done_callback(lambda _: self._spare(job))
        outcome.add_done_callback(lambda _: memory.give_back())
        raise Pending(job)

    def _hand_over(self, waiter: _Waiter) -> Job:
        """A newer request for a page cancels what the same person asked of it before."""
        page = waiter.url.partition("?")[0]
        older = self.site.jobs.filter(user=waiter.user, origin__startswith=f"{page}?")
        for job in older.filter(state__in=UNFINISHED).exclude(origin=waiter.url):
            queue.cancel(job)
        asked = [path_of(self.call.func), list(self.call.args), self.call.keywords]
        call = partial(compute_for_page, to_json(asked, objects=True))
        return queue.start(
            self.site,
            self.title,
            call,
            user=waiter.user,
            key=waiter.job_key(self.key),
            origin=waiter.url,
        )

    def _spare(self, job: Job) -> None:
        """The page need not wait for a busy worker to find that nothing is left to do."""
        if self.is_kept():
            job.end(State.DONE, only_if=State.QUEUED, progress=1)


def _in_background(call: Callable[[], Any]) -> Future[Any]:
    outcome: Future[Any] = Future()

    def run() -> None:
        in_the_server.set(True)
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            connection.close()

    threading.Thread(target=run, daemon=True).start()
    return outcome


def compute_for_page(asked: str, work: Work) -> None:
    try:
        path, args, keywords = from_json(asked)
        call = partial(import_string(path), *args, **keywords)
    except (ImportError, TypeError):
        return  # It was asked of another version. The page will ask again.
    with patient():
        call(work=work)
