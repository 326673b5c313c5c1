"""Importing what a place has gained since the last look, and each line once.

How far each file was read is saved in the commit that publishes its lines.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import timedelta
from itertools import compress
from pathlib import Path
from secrets import token_hex
from time import time_ns
from typing import Any

from django.db import transaction

from mining import logs
from mining.errors import InputError
from mining.logs.growing import Position, Text, unrotated
from mining.logs.messages import unquoted
from mining.logs.reader import NoLogError
from mining.logs.small_files import SmallFiles
from mining.places.disk import files_at
from mining.places.place import File
from mining.plain_text import cleaned
from mining.store.packs import Lines
from mining.store.reading import Reading, small_lines
from mining.store.writing import LogFile
from mining.work import Work
from webcares.logs.columns import kept_format
from webcares.logs.importing import adding, note, todays_import, writer_of
from webcares.logs.models import Bookmark, Import, WatchedFile, new_batch
from webcares.logs.publishing import changing
from webcares.logs.watched_files import Changes, changes_at, marks_of, on_disk
from webcares.sites.models import Site

LIVE_GRACE = timedelta(minutes=2)
"""The open day is written anew every few seconds, so its former versions must not stay long."""
STRAY_LINES = 100
"""So few unreadable lines at the end of a log are no fault. They wait for the next readable one."""


def has_news(site: Site, pattern: str, format: str = "") -> bool:
    return bool(changes_at(site, on_disk(pattern), format or kept_format(site)))


def import_new_lines(
    site: Site, patterns: Sequence[str], format: str = "", work: Work | None = None
) -> Reading:
    """One look at the files that these paths, folders or globs name."""
    work, total = work or Work(), Reading()
    for done, pattern in enumerate(patterns):
        with site.lock():
            changes = changes_at(site, on_disk(pattern), format or kept_format(site))
            step = work.part(done / len(patterns), (done + 1) / len(patterns))
            total.add(import_changes(site, changes, format, step))
    return total


def import_changes(site: Site, changes: Changes, format: str, work: Work) -> Reading:
    """Hold the site's lock from before the changes were found.

    A file that can't be read stops no other. Its row in `WatchedFile` says why.
    """
    total, format = Reading(), format or kept_format(site)
    if not changes:
        return total
    with changing(site) as before:
        scratch = before.root / f"draft-{token_hex(12)}"  # which the next tidying deletes
        scratch.mkdir(parents=True)
        spoilt: dict[File, str] = {}
        writer, new = writer_of(site), None
        while new is None:
            look = _Look(site, changes, format, scratch, spoilt)
            try:
                new = writer.write(look.lines(work.part(0, 0.5)))
            except _SpoiltError as error:
                spoilt[error.args[0]] = error.args[1]
        if not look.readings:
            with transaction.atomic():
                look.save()
            return total
        with adding(site, before, new, work.part(0.5, 1), LIVE_GRACE) as after:
            look.save()
            for batch, reading in look.readings.items():
                note(look.record_of(batch), reading, after)
                total.add(reading)
    return total


def _cause(error: InputError) -> str:
    """Without the file's path, and without a line of it, which may name a visitor."""
    return unquoted(str(error).partition(": ")[2] or str(error))


class _SpoiltError(Exception):
    """A file failed after some of its lines were taken, so the look begins again without it."""


class _Look:
    def __init__(
        self, site: Site, changes: Changes, format: str, scratch: Path, spoilt: dict[File, str]
    ) -> None:
        self.site, self.changes, self.place = site, changes, changes.place
        self.format, self.scratch, self.spoilt = format, scratch, spoilt
        self.batch = new_batch()
        self.readings: dict[str, Reading] = {}
        """By import. A file's later lines join the import that took its first."""
        last_part = self.place.address.rstrip("/").rpartition("/")[2]
        self._today = todays_import(site, self.place.address, f"Files from {last_part}")
        self._options: dict[str, Any] = {"zone": site.timezone, "key": site.key, "coded": True}
        self._options["format"] = format or None
        self._rows: list[WatchedFile] = []
        self._taken: list[File] = []
        self._moved: list[Bookmark] = []
        self._bookmarks: dict[str, list[Bookmark]] = {}
        self._count = time_ns()  # of files, past those that today's import has already
        self._given = 0

    def record_of(self, batch: str) -> Import:
        if batch == self._today.batch:
            return self._today
        fresh = Import(site=self.site, batch=batch, scheduled=True, format=self.format)
        return self.site.imports.filter(batch=batch).first() or fresh

    def save(self) -> None:
        WatchedFile.objects.filter(pk__in=self.changes.gone).delete()
        WatchedFile.objects.bulk_create(self._rows)
        for bookmark in self._moved:
            bookmark.save()
        if self._taken:
            marks = {"marks": self.changes.taken + marks_of(self._taken)}
            self.site.taken_files.update_or_create(pattern=self.place.address, defaults=marks)

    def lines(self, work: Work) -> Iterator[Lines]:
        finished, growing = self.changes.finished, self.changes.growing
        small = SmallFiles([cleaned(file.name) for file in finished], self.place.contents(finished))
        like, reading = LogFile(self._today.batch, self._count), Reading()
        self._count += len(finished)
        yield from small_lines(small, like, reading, work=work.part(0, 0), **self._options)
        if reading.formats:
            self.readings[like.batch] = reading
        self._taken += compress(finished, small.was_read)

        left = [(finished[number], True) for number in small.alone]
        left += [(file, False) for file in growing]
        for done, (file, is_finished) in enumerate(left):
            step = work.part(done / len(left), (done + 1) / len(left))
            yield from self._of_file(file, is_finished, step)

    def _of_file(self, file: File, is_finished: bool, work: Work) -> Iterator[Lines]:
        seen = {"pattern": self.place.address, "path": file.path, "state": file.state}
        row, given = WatchedFile(site=self.site, format=self.format, **seen), self._given
        try:
            if file in self.spoilt:
                row.problem = self.spoilt[file]
            elif is_finished:
                yield from self._whole(file, row, self._today.batch, work)
            else:
                yield from self._rest(file, row, work)
        except FileNotFoundError:  # rotated just now; the next look finds it
            if self._given > given:
                raise _SpoiltError(file, "went away while it was read") from None
            return
        except InputError as error:
            row.problem = _cause(error)
            if self._given > given:
                raise _SpoiltError(file, row.problem) from None
        if file in self.changes.doubtful and self._given == given:
            row.problem, row.is_unfinished = "", False
        if is_finished and not row.problem:
            self._taken.append(file)
        else:
            self._rows.append(row)

    def _rest(self, file: File, row: WatchedFile, work: Work) -> Iterator[Lines]:
        with self.place.opened(file, self.site.key, self.scratch) as (text, row.problem):
            is_doubtful = file in self.changes.doubtful
            if text is None:
                if not is_doubtful:
                    yield from self._whole(file, row, self.batch, work)
                return
            row.is_unfinished = text.end < text.size and not row.problem
            bookmark = self._bookmark_for(text, file.path)
            if is_doubtful and bookmark and not bookmark.position:
                return
            rest = bookmark and text.rest(Position(**bookmark.position), self.scratch / "rest")
        if not (bookmark and rest):
            return
        log, given = self._continued(bookmark, file.name), self._given
        try:
            for block in rest.blocks(work=work, **self._options):
                yield self._counted(block, log)
        except InputError:
            is_stray = rest.before.lines and rest.after.lines - rest.before.lines < STRAY_LINES
            if is_stray and self._given == given:
                return
            raise
        bookmark.path, bookmark.position = row.path, asdict(rest.after)
        bookmark.file = asdict(log)
        if not any(one is bookmark for one in self._moved):
            self._moved.append(bookmark)
            if bookmark.pk is None:
                self._bookmarks[bookmark.beginning].append(bookmark)

    def _bookmark_for(self, text: Text, path: str) -> Bookmark | None:
        """That of the file which this one is or continues. None if it has nothing new."""
        if not (beginning := text.beginning()):
            return None
        if beginning not in self._bookmarks:
            self._bookmarks[beginning] = list(self.site.bookmarks.filter(beginning=beginning))
        stream = unrotated(path)
        alike = sorted(self._bookmarks[beginning], key=lambda one: one.stream != stream)
        for bookmark in alike:
            position, same_stream = Position(**bookmark.position), bookmark.stream == stream
            if text.reaches(position):
                # Two servers' logs may begin alike, so one continues only what has moved away.
                if same_stream or text.size == position.offset or not self._is_in_place(bookmark):
                    return bookmark
            elif same_stream and text.stops_short_of(position):
                return None  # a copy that is still being made
        return Bookmark(site=self.site, beginning=beginning, stream=stream)

    def _is_in_place(self, bookmark: Bookmark) -> bool:
        is_local = bookmark.path.startswith("/") and not self.place.is_remote
        files = files_at([bookmark.path]) if is_local else self.changes.files
        if not (file := next((one for one in files if one.path == bookmark.path), None)):
            return False
        try:
            with self.place.opened(file, self.site.key, self.scratch) as (text, _):
                return bool(text and text.reaches(Position(**bookmark.position)))
        except (InputError, OSError):
            return False

    def _continued(self, bookmark: Bookmark, name: str) -> LogFile:
        batch = bookmark.file.get("batch")
        if batch and (batch == self.batch or self.site.imports.filter(batch=batch).exists()):
            return LogFile(**bookmark.file)
        return self._new_file(self.batch, name, bookmark.stream)  # new, or its import was undone

    def _new_file(self, batch: str, name: str, stream: str) -> LogFile:
        self._count += 1
        return LogFile(batch, self._count, name, stream)

    def _whole(self, file: File, row: WatchedFile, batch: str, work: Work) -> Iterator[Lines]:
        """An archive, say, which is read again in full if it changes."""

        def skipped(remark: str) -> None:
            if "is cut off" in remark:
                row.problem = _cause(InputError(remark))

        files: dict[int, LogFile] = {}
        with self.place.copy_of(file, self.scratch) as path:
            try:
                for block in logs.read(path, work=work, skipped=skipped, **self._options):
                    if block.number not in files:
                        name = block.file.removeprefix(f"{path.parent}/")
                        files[block.number] = self._new_file(batch, name, "")
                    yield self._counted(block, files[block.number])
            except NoLogError as error:
                if not error.is_empty:
                    raise

    def _counted(self, block: logs.Block, file: LogFile) -> Lines:
        reading = self.readings.setdefault(file.batch, Reading())
        is_named = file.batch == self._today.batch or reading.names[-1:] == [file.name]
        if file.begins is None and not is_named:
            reading.names.append(file.name)
        reading.count(block, file.name)
        self._given += 1
        return file.lines(block.requests, block.rejected, block.words)
