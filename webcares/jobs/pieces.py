"""The pieces of one `Work.spread`, as a group of Celery tasks.

Each task, and the job itself, takes the first free piece as soon as its worker has a core for it.
So pieces begin in order, and a faster worker does more of them. The job ends even if no worker is
free, and a piece that failed elsewhere, or whose worker died, falls to it. Whoever runs a piece
holds its lock.
"""

import json
import logging
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from filelock import FileLock

from mining.errors import Cancelled
from mining.work import Results, Work, on_this_machine
from webcares.jobs import presence
from webcares.jobs.names import path_of

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class OverWorkers:
    """A `Work.spreader`. `send(folder, count)` queues a task for each piece in a scratch folder."""

    send: Callable[[str, int], None]
    cores: threading.Semaphore
    """Those of this worker, which its jobs and tasks share."""

    def __call__(
        self, function: Callable[[Any, Work], Any], pieces: Sequence[Any], work: Work
    ) -> Results:
        if len(presence.living("worker")) < 2:
            yield from on_this_machine(function, pieces, work)
            return
        with presence.scratch() as folder:
            tasks = _tasks(folder, len(pieces))
            try:
                for task, piece in zip(tasks, pieces, strict=True):
                    task.write_text(json.dumps([path_of(function), _portable(piece)]))
                self.send(folder.name, len(tasks))
                yield from _results(tasks, self.cores, work)
            finally:
                for task in tasks:
                    task.unlink(missing_ok=True)
                # The caller may now free the site's lock, so nobody must still be writing.
                for task in tasks:
                    with FileLock(_lock(task)):
                        pass


def _results(tasks: list[Path], cores: threading.Semaphore, work: Work) -> Results:
    """Each result once it is there. Only when all pieces are taken does the job wait for one."""
    waiting = dict(enumerate(tasks))
    while waiting:
        work.check()
        if not _run_next(waiting.values(), cores, work):
            presence.wait_until_free(_lock(next(iter(waiting.values()))), work)
        for number, task in list(waiting.items()):
            if _result(task).exists():
                yield number, json.loads(_result(waiting.pop(number)).read_text())


def run_elsewhere(name: str, count: int, cores: threading.Semaphore) -> None:
    """Runs a piece of another thread's job, and drops it as soon as that job has ended."""
    folder = settings.HOME / "scratch" / name
    tasks = _tasks(folder, count)
    work, ended = Work(), threading.Event()

    def is_wanted() -> bool:
        return tasks[0].exists() and presence.in_use(folder)

    def watch() -> None:
        while not ended.wait(WATCH_SECONDS):
            if not is_wanted():
                work.cancel()

    if not is_wanted():
        return
    threading.Thread(target=watch, daemon=True).start()
    try:
        with suppress(Cancelled):
            _run_next(tasks, cores, work)
    except Exception as error:
        if is_wanted():
            log.warning("A piece failed here, and is left to its job: %r", error)
    finally:
        ended.set()


def _run_next(tasks: Collection[Path], cores: threading.Semaphore, work: Work) -> bool:
    """False if all are done, or are being run."""
    while not cores.acquire(timeout=WATCH_SECONDS):
        work.check()
        if all(_result(task).exists() for task in tasks):
            return False
    try:
        return any(_run(task, work) for task in tasks if not _result(task).exists())
    finally:
        cores.release()


def _run(task: Path, work: Work) -> bool:
    with presence.claim(_lock(task)) as won:
        if not won or _result(task).exists():
            return False
        function, piece = json.loads(task.read_text())
        draft = task.with_suffix(".draft")
        draft.write_text(json.dumps(import_string(function)(_local(piece), work)))
        draft.replace(_result(task))
        return True


def _tasks(folder: Path, count: int) -> list[Path]:
    return [folder / f"{number}.task" for number in range(count)]


def _lock(task: Path) -> Path:
    return task.with_suffix(".lock")


def _result(task: Path) -> Path:
    return task.with_suffix(".result")


def _has_root(piece: Any) -> bool:
    return isinstance(piece, dict) and "root" in piece


def _portable(piece: Any) -> Any:
    if not _has_root(piece):
        return piece
    return piece | {"root": str(Path(piece["root"]).relative_to(settings.HOME))}


def _local(piece: Any) -> Any:
    return piece | {"root": str(settings.HOME / piece["root"])} if _has_root(piece) else piece
