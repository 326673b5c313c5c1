"""Which files of a place have changed since the last look."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from glob import escape, glob
from operator import attrgetter
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import Min
from xxhash import xxh3_64_digest

from mining.errors import InputError
from mining.logs.growing import unrotated
from mining.logs.small_files import MANY_FILES, SMALL_BYTES
from mining.logs.sources import PACKED
from mining.places.disk import Disk, files_at
from mining.places.place import File, Place
from webcares.logs.models import WatchedFile
from webcares.sites.models import Site


@dataclass
class Changes:
    """What there is to do at one place."""

    place: Place
    files: list[File]
    """All of them, the oldest first."""
    growing: list[File] = field(default_factory=list)
    """Those that may be logs which were read in part, or will grow."""
    finished: list[File] = field(default_factory=list)
    """Those that were delivered once, as a CDN's are. Each is read whole."""
    doubtful: set[File] = field(default_factory=set)
    """Those that may be another site's. They count only if they continue a log that was read."""
    gone: list[int] = field(default_factory=list)
    """The ids of the `WatchedFile`s that no longer hold."""
    taken: bytes = b""
    """The marks of the finished files that were read before, and are still there."""

    def __bool__(self) -> bool:
        return bool(self.growing or self.finished or self.gone)


def on_disk(pattern: str) -> Disk:
    return Disk(pattern, never=settings.HOME / "sites")


def check_pattern(pattern: str) -> None:
    if not (disk := on_disk(pattern)).path.is_dir() and not disk.files():
        raise InputError(f"No file matches {pattern!r}.")


def marks_of(files: Sequence[File]) -> bytes:
    return b"".join([xxh3_64_digest(file.state.encode()) for file in files])


def changes_at(site: Site, place: Place, format: str, files: list[File] | None = None) -> Changes:
    files = place.files() if files is None else files
    is_crowded = len(files) > MANY_FILES
    doubtful: set[File] = set()
    if isinstance(place, Disk) and not is_crowded:
        rotated, doubtful = _rotated(site, files, place)
        files, doubtful = list({*files, *rotated, *doubtful}), doubtful - {*files, *rotated}
    changes = Changes(place, sorted(files, key=attrgetter("changed", "path")), doubtful=doubtful)
    marks = np.frombuffer(marks_of(changes.files), np.uint64)
    taken = site.taken_files.filter(pattern=place.address).values_list("marks", flat=True)
    is_taken = np.isin(marks, np.frombuffer(taken.first() or b"", np.uint64))
    changes.taken = marks[is_taken].tobytes()

    known = site.watched_files.filter(pattern__in=[place.address, ""])
    rows = {(row.path, row.state): row for row in known if row.pattern}
    # The release before knew a file by its state alone.
    pathless = {row.state for row in known if not row.pattern}
    followed = set(site.bookmarks.values_list("stream", flat=True)) if is_crowded else set()
    for file in map(changes.files.__getitem__, np.flatnonzero(~is_taken).tolist()):
        if (row := rows.get((file.path, file.state))) and _holds(row, file, format):
            del rows[file.path, file.state]
        elif file.size and file.state not in pathless:
            is_finished = is_crowded and _looks_finished(file, followed)
            (changes.finished if is_finished else changes.growing).append(file)
    changes.gone = [row.pk for row in rows.values()]
    return changes


def _holds(row: WatchedFile, file: File, format: str) -> bool:
    may_fit_now = row.problem and row.format != format
    is_due = row.is_unfinished and file.is_quiet
    return not (may_fit_now or is_due)


def _looks_finished(file: File, followed: set[str]) -> bool:
    """If it grows after all, it is read again, and the lines that it had count as duplicates."""
    if followed and unrotated(file.path) in followed:
        return False
    return file.path.endswith(PACKED) or (file.size <= SMALL_BYTES and file.is_quiet)


def _rotated(site: Site, files: list[File], disk: Disk) -> tuple[set[File], set[File]]:
    """Where the pattern names only the live log: what it became since it was first read.

    Then what it may have become by logrotate's `olddir` or `extension`.
    """
    paths = [str(disk.path), *(file.path for file in files)]
    live = [path for path in paths if path == unrotated(path)]
    certain: set[File] = set()
    doubtful: set[File] = set()
    streams = site.bookmarks.filter(stream__in=live).values_list("stream")
    for stream, since in streams.annotate(Min("created")):
        log = Path(escape(stream))
        patterns = [f"{log}?*"]
        if not disk.path.is_dir():
            patterns.append(f"{log.parent}/*/{log.name}?*")
            patterns.append(f"{log.parent}/{log.stem}[._-][0-9]*{log.suffix}*")
        for file in files_at([path for pattern in patterns for path in glob(pattern)]):  # noqa: PTH207
            if file.changed > since.timestamp() - 5:  # File times may lag the clock a little.
                (certain if unrotated(file.path) == stream else doubtful).add(file)
    return certain, doubtful
