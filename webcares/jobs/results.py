"""Where cached results lie: in each process's memory and in files, each within one budget."""

import pickle
import secrets
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass, replace
from datetime import datetime
from itertools import islice
from operator import attrgetter
from os import utime
from pathlib import Path
from typing import Any

import polars as pl
from cachetools import LRUCache, TTLCache
from django.conf import settings

from mining.sessions import Sessions
from webcares.jobs.reads import Read
from webcares.jobs.samples import Sampling
from webcares.sites.models import Site

LARGE_SHARE = 0.25
LENT_SECONDS = 60
"""A page may need several large results at once, so the latest three stay so long after their
last use, even if the budget has no room for them. All others then share what is left of it, or
the `LARGE_SHARE` if that is more."""
SMALLEST_BYTES = 2**14
LOCK_SECONDS = 24 * 3600
_SAMPLE = 100
# The last two: a class or a stamp that has moved since the file was written.
_UNREADABLE = (FileNotFoundError, EOFError, pickle.UnpicklingError, ImportError, AttributeError)


@dataclass
class Kept:
    result: Any
    reads: frozenset[Read]
    made: datetime
    version: int
    """The site's version at which the reads were last found unchanged."""
    size: int = 0
    samplings: frozenset[Sampling] = frozenset()

    def changes(self, site: Site) -> list[Read]:
        if self.version == site.version:
            return []
        changed = [read for read in self.reads if read.has_changed(site)]
        if not changed:
            self.version = site.version
        return changed


_memory: LRUCache[Path, Kept] = LRUCache(settings.CACHE_MEMORY_BYTES, attrgetter("size"))
_lent: TTLCache[Path, Kept] = TTLCache(3, LENT_SECONDS)
_folders: dict[Path, Path] = {}
_timer: threading.Timer | None = None
_guard = threading.Lock()


def place(site: Site, key: str) -> Path:
    """Each `site.changed()` begins a new folder, and this process then lets go of the old one's."""
    folder = site.cache_folder / str(site.generation)
    with _guard:
        if (former := _folders.get(site.cache_folder, folder)) != folder:
            for held in (_memory, _lent):
                for path in [path for path in held if path.parent == former]:
                    held.pop(path, None)
        _folders[site.cache_folder] = folder
    return folder / key


def in_memory(path: Path) -> Kept | None:
    with _guard:
        if lent := _lent.get(path):
            _lent[path] = lent
        return _memory.get(path, lent)


def remember(path: Path, kept: Kept) -> None:
    kept.size = (kept.size or size_of(kept.result)) + SMALLEST_BYTES
    with _guard:
        _memory.pop(path, None)
        _lent.pop(path, None)
        if kept.size <= _memory.maxsize:
            _memory[path] = kept
        if kept.size > LARGE_SHARE * _memory.maxsize:
            _lent[path] = kept
            _take_back_later()
        _make_room()


def _make_room() -> None:
    def beyond_the_lent() -> float:
        return _memory.currsize - sum(one.size for path, one in lent.items() if path in _memory)

    lent = {path: one for path in list(_lent) if (one := _lent.get(path))}
    left = _memory.maxsize - sum(one.size for one in lent.values())
    while beyond_the_lent() > max(left, LARGE_SHARE * _memory.maxsize):
        _memory.popitem()


def _take_back_later() -> None:
    """Also in a process that is asked nothing more."""

    def take_back() -> None:
        with _guard:
            _lent.expire()
            if _lent:
                _take_back_later()

    global _timer
    if _timer:
        _timer.cancel()
    _timer = threading.Timer(_lent.ttl / 4, take_back)
    _timer.daemon = True
    _timer.start()


def on_disk(path: Path, known: Kept | None) -> Kept | None:
    """What the file holds, unless that is the `known` result."""
    with suppress(*_UNREADABLE), path.open("rb") as file:
        kept = pickle.load(file)
        if known and kept.made <= known.made:
            return None
        kept.result, kept.size = pickle.load(file), file.tell()
        with suppress(OSError):
            utime(path)  # for `trim`
        remember(path, kept)
        return kept
    return None


def write(site: Site, path: Path, kept: Kept) -> None:
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    try:
        with draft.open("wb") as file:
            pickle.dump(replace(kept, result=None), file)
            pickle.dump(kept.result, file, pickle.HIGHEST_PROTOCOL)
            kept.size = file.tell()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # A visitor may have been erased while this was computed.
    now = Site.objects.filter(pk=site.pk).first()
    if not now or now.generation != site.generation:
        path.unlink(missing_ok=True)


def trim() -> None:
    """Deletes the files that were read longest ago, of all sites, but never the latest one.
    Old locks go too."""
    files = []
    for path in settings.HOME.glob("sites/*/cache/**/*"):
        with suppress(FileNotFoundError):
            if path.is_file() and path.suffix != ".lock":
                files.append((path.stat(), path))
            elif path.is_file() and time.time() - path.stat().st_mtime > LOCK_SECONDS:
                path.unlink()
    size = 0
    for age, (status, path) in enumerate(sorted(files, key=lambda file: -file[0].st_mtime)):
        size += status.st_size + SMALLEST_BYTES
        if age and size > settings.CACHE_DISK_BYTES:
            path.unlink(missing_ok=True)


def size_of(value: Any) -> int:
    """About how many bytes a result holds. A long collection is judged by its first items."""
    if isinstance(value, pl.DataFrame | pl.Series):
        return int(value.estimated_size())
    if hasattr(value, "nbytes"):
        return value.nbytes
    if isinstance(value, Sessions):  # which will keep a completed copy of their clicks
        return size_of(vars(value)) + size_of([value.clicks, value.referrers, value.times]) * 2
    if is_dataclass(value):
        return size_of(vars(value))
    if isinstance(value, Mapping | list | tuple | set | frozenset) and value:
        items = list(islice(value.items() if isinstance(value, Mapping) else value, _SAMPLE))
        return sys.getsizeof(value) + sum(map(size_of, items)) * len(value) // len(items)
    return sys.getsizeof(value)
