"""Results that are kept until something that they read has changed."""

import hashlib
import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import timedelta
from functools import partial, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import polars as pl
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from mining.errors import InputError
from mining.sessions import Sessions
from mining.work import Work
from webcares.jobs import reads, results, samples
from webcares.jobs.arguments import to_json
from webcares.jobs.names import path_of
from webcares.jobs.results import Kept
from webcares.jobs.waiting import Pending, Slow, for_a_page, has_waited, in_the_server, make_do
from webcares.sites.models import Site

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

QUICK = timedelta(seconds=0.15)
"""What a server makes in less gets no file: writing it would slow the page by up to a half."""
_RELEASE = version("webcares")
# These go row by row with the current visits, so an earlier one can't stand in.
_ALIGNED = (np.ndarray, pl.Series, Sessions)

_turns: WeakValueDictionary[Path, Any] = WeakValueDictionary()
_guard = threading.Lock()
_stop: ContextVar[bytearray] = ContextVar("stop")
"""That of the work at hand, which so reaches the results that it asks for without passing it."""


def cached(
    title: str | None, *, on_disk: bool = True, by_rules: bool = True
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Keep a function's results and refusals. Callers share a result, and must not change it.

    The first argument is a site or has one as `.site`. The arguments are the key, but for `work`,
    which a function takes by name if it can be cancelled.

    `title` is what a page shows while it waits; with None, the page waits to the end.
    `on_disk=False` is for a result that is quicker to make again than to write and read.
    `by_rules=False` is for one that uses neither the site's rules nor its address or zone.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = inspect.signature(function)

        @wraps(function)
        def lookup(*args: Any, **kwargs: Any) -> Any:
            work = kwargs.pop("work", None) or Work(stop=_stop.get(bytearray(1)))
            site = args[0] if isinstance(args[0], Site) else args[0].site
            bound = signature.bind_partial(*args, **kwargs)
            bound.apply_defaults()
            bound.arguments.pop("work", None)
            setting = [_RELEASE, settings.MOST_VISITS, site.folder_name]
            asked = [path_of(function), *setting, dict(bound.arguments)]
            key = hashlib.sha256(to_json(asked, objects=True).encode()).hexdigest()

            def call(work: Work) -> Any:
                given = {"work": work} if "work" in signature.parameters else {}
                return function(*map(_unanswered, args), **kwargs, **given)  # type: ignore[arg-type]

            entry = _Entry(site, results.place(site, key), call, on_disk, by_rules)
            kept = entry.current() or entry.made(title, partial(lookup, *args, **kwargs), work)
            reads.inherit(kept.reads)
            samples.note(kept.samplings)
            if isinstance(kept.result, InputError):
                raise InputError(*kept.result.args)
            return kept.result

        return lookup

    return decorate


def latest(site: Site, name: str, version: int, make: Callable[[], Result]) -> Result:
    """One value in memory, for a caller that knows its `version`. The next takes its place."""
    path = results.place(site, name)
    if not (kept := results.in_memory(path)) or kept.version != version:
        results.remember(path, kept := Kept(make(), frozenset(), timezone.now(), version))
    return kept.result


@dataclass(frozen=True)
class _Entry:
    """The place of one result, and how to fill it."""

    site: Site
    path: Path
    call: Callable[[Work], Any]
    on_disk: bool
    by_rules: bool

    def current(self) -> Kept | None:
        known = results.in_memory(self.path)
        if known and not known.changes(self.site):
            return known
        stored = results.on_disk(self.path, known) if self.on_disk else None
        return stored if stored and not stored.changes(self.site) else None

    def made(self, title: str | None, again: partial[Any], work: Work) -> Kept:
        """A new result, or the one before for a page that would have to wait."""
        if title is None:
            return self._compute(work)
        if has_waited(self.path.name):  # While a log is followed, the next would be outdated too.
            former = results.in_memory(self.path)
            return former if former and self._can_stand_in(former) else self._compute(work)
        slow = Slow(self.site, title, self.path.name, again, lambda: bool(self.current()))
        try:
            return slow.result(self._compute, work)
        except Pending as pending:
            former = results.in_memory(self.path)
            if former and self._can_stand_in(former) and make_do(former.made, pending.job):
                return former
            raise

    def _can_stand_in(self, former: Kept) -> bool:
        """After an import, but not after an edit, whose effect its author has come to see."""
        if isinstance(former.result, (InputError, *_ALIGNED)) or not self.on_disk:
            return False
        return all(read.is_of_logs for read in former.changes(self.site))

    def _compute(self, work: Work) -> Kept:
        """Of all who want one result at once, only one computes it."""
        with _turn_of_process(self.path, work) if self.on_disk else _turn_of_thread(self.path):
            if kept := self.current():
                return kept
            work.check()
            kept = self._answer(work)
            if self.on_disk and not (in_the_server.get() and timezone.now() - kept.made < QUICK):
                self._write(kept)
            results.remember(self.path, kept)
            return kept

    def _answer(self, work: Work) -> Kept:
        began, version = timezone.now(), self.site.version
        with reads.watching(self.site) as noted, samples.noting() as samplings:
            # A worker could not take over a result that stays in this process.
            stopping = _stop.set(work.stop if self.on_disk else bytearray(1))
            try:
                result = self.call(work)
            except InputError as refusal:
                result = InputError(str(refusal))
            finally:
                _stop.reset(stopping)
            if not noted:  # so it read what we can't see
                reads.note(self.site, reads.of_everything)
            if self.by_rules:
                reads.note(self.site, reads.of_rules)
        return Kept(result, frozenset(noted), began, version, samplings=frozenset(samplings))

    def _write(self, kept: Kept) -> None:
        try:
            results.write(self.site, self.path, kept)
        except FileNotFoundError:
            pass  # The folder goes when all results are dropped.
        except OSError:
            # A full disk need not stop a reader, but a page would ask its job again and again.
            if for_a_page.get():
                raise


def _unanswered(argument: Any) -> Any:
    """A dataclass without its cached properties, which would hide what they have read."""
    if is_dataclass(argument) and not isinstance(argument, type):
        names = {field.name for field in fields(argument)}
        if getattr(argument, "__dict__", {}).keys() - names:
            return replace(argument)
    return argument


@contextmanager
def _turn_of_thread(path: Path) -> Iterator[None]:
    with _guard:
        lock = _turns.setdefault(path, threading.RLock())
    with lock:
        yield


@contextmanager
def _turn_of_process(path: Path, work: Work) -> Iterator[None]:
    lock = FileLock(path.with_suffix(".lock"), timeout=0.1, poll_interval=0.01)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            work.check()
        except OSError:
            break  # a full disk, or a folder that has just gone
    try:
        yield
    finally:
        lock.release()
