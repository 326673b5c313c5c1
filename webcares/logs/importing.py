"""Importing logs into a site, all or nothing, and undoing that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import polars as pl
from django.db.models import Max
from django.utils import timezone

from mining.store import Dataset
from mining.store.format1 import retimed
from mining.store.packing import added, without_batch
from mining.store.packs import Pack
from mining.store.reading import Paths, Reading, read_logs
from mining.store.writing import LogFile, Writer
from mining.work import Work
from webcares.jobs import schedules
from webcares.logs import stored
from webcares.logs.columns import kept_format
from webcares.logs.models import Import, new_batch
from webcares.logs.privacy import privacy_of
from webcares.logs.publishing import GRACE, changing, packs_of, publishing, rules_of, tidy_when_due
from webcares.sites.models import Site


def import_logs(
    site: Site,
    paths: Paths,
    format: str | None = None,
    work: Work | None = None,
    *,
    scheduled: bool = False,
    batch: str = "",
    stream: str = "",
) -> Import:
    """Reads the files, which it never changes. After any failure the site is as it was.

    A job names its `batch`, so that running it again after its commit adds nothing. Files that
    name different streams hold no duplicates of each other, unless one is plainly a copy.
    """
    work, batch = work or Work(), batch or new_batch()
    with changing(site) as before:
        if done := site.imports.filter(batch=batch).first():
            return done
        record = Import(
            site=site, scheduled=scheduled, batch=batch, format=format or "", stream=stream
        )
        like = LogFile(batch, 0, stream=stream)
        format = format or kept_format(site) or None
        new, reading = read_logs(paths, format, like, writer_of(site), work.part(0, 0.5))
        with adding(site, before, new, work.part(0.5, 1)) as after:
            note(record, reading, after)
        record.refresh_from_db()
    return record


def writer_of(site: Site) -> Writer:
    return Writer(stored.root_of(site), site.timezone, privacy_of(site, rules_of(site)))


@contextmanager
def adding(
    site: Site, before: Dataset, new: Sequence[Pack], work: Work, grace: timedelta = GRACE
) -> Iterator[Dataset]:
    """Publishes the site's data with the `new` lines. The block is part of that transaction."""
    packs = packs_of(site, before, work.part(0, 0.05))
    packs = added(retimed(packs, new, site.timezone), new, site.timezone, work.part(0.05, 0.2))
    after = Dataset.derive(before.root, packs, site.timezone, rules_of(site), work.part(0.2, 1))
    work.check()
    with publishing(site, before, after, grace):
        yield after


def note(record: Import, reading: Reading, after: Dataset) -> None:
    """Adds what was read to an import's record, and saves it. Publishing then fills its bins."""
    record.names += reading.names
    record.notes = list(dict.fromkeys([*record.notes, *reading.notes]))
    record.screen_notes(after.rules)
    record.formats = list(dict.fromkeys([*record.formats, *reading.formats]))
    record.lines += reading.requests + reading.rejected
    record.rejected += reading.rejected
    times = [datetime.fromtimestamp(time, UTC) for time in reading.times]
    if times := [*times, *filter(None, (record.first, record.last))]:
        record.first, record.last = min(times), max(times)
    record.updated = timezone.now()
    record.sessions = after.counts()["sessions"]
    record.count(record.reasons)
    record.save()


def todays_import(site: Site, stream: str, name: str) -> Import:
    """What arrives in many small parts makes one import a day. A new one is not yet saved."""
    midnight = timezone.now().astimezone(site.zone).replace(hour=0, minute=0, second=0)
    found = site.imports.filter(scheduled=True, stream=stream, created__gte=midnight).first()
    return found or Import(site=site, scheduled=True, stream=stream, names=[name])


def last_arrival(site: Site) -> datetime | None:
    """When lines last came by themselves: followed, fetched or pushed."""
    latest = site.imports.filter(scheduled=True).aggregate(Max("updated"), Max("created"))
    return max(filter(None, latest.values()), default=None)


def undo(record: Import, work: Work | None = None) -> None:
    """Removes an import's lines, but for those that another import also held."""
    site, work = record.site, work or Work()
    with changing(site) as before:
        packs = packs_of(site, before, work.part(0, 0.05))
        packs = without_batch(packs, record.batch, site.timezone, work.part(0.05, 0.3))
        after = Dataset.derive(before.root, packs, site.timezone, rules_of(site), work.part(0.3, 1))
        with publishing(site, before, after):
            site.imports.filter(pk=record.pk).delete()
            schedules.repeat(site, "Delete the files of undone imports", tidy_when_due, GRACE)


def rejected_lines(record: Import) -> pl.DataFrame:
    """The file, line, reason and text of each line that could not be read."""
    return stored.dataset(record.site).rejected(record.batch).collect()
