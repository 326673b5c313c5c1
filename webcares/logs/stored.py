"""Reading a site's published data. Nothing here takes the site's lock."""

from datetime import date, datetime
from pathlib import Path

import polars as pl
from django.db import connection

from mining.sessions import Sessions
from mining.store import Dataset
from webcares.jobs import cache, reads
from webcares.logs.models import Publication
from webcares.sites.models import Site


def root_of(site: Site) -> Path:
    return site.folder / "logs"


def dataset(site: Site) -> Dataset:
    """The current version. Keep it for a while to read several things from the same one."""

    def opened() -> Dataset:
        if publication := Publication.objects.filter(site=site).first():
            return Dataset.from_manifest(root_of(site), publication.manifest)
        return Dataset(root_of(site), site.timezone)

    with connection.cursor() as cursor:  # A page asks dozens of times, and the ORM is far slower.
        cursor.execute('SELECT MAX(id) FROM "logs_publication" WHERE site_id = %s', [site.pk])
        [version] = cursor.fetchone()
    return cache.latest(site, "dataset", version, opened) if version else opened()


def stamp(site: Site, first: date | None = None, last: date | None = None) -> str:
    """Changes whenever the data of these days does."""
    return dataset(site).stamp(first, last)


def sessions(
    site: Site, first: date | None = None, last: date | None = None, where: pl.Expr | None = None
) -> Sessions:
    """Those that began on these days, with pages as requested. Each call reads them anew."""
    with reads.reading(site, stamp, first, last):
        return dataset(site).sessions(first, last, where)


def visits(site: Site, first: date | None = None, last: date | None = None) -> pl.LazyFrame:
    with reads.reading(site, stamp, first, last):
        return dataset(site).visits(first, last)


def seeing(site: Site, pages: pl.Series, first: date | None, last: date | None) -> pl.Series:
    with reads.reading(site, stamp, first, last):
        return dataset(site).seeing(pages, first, last)


def totals(
    site: Site, name: str, first: date | None = None, last: date | None = None
) -> pl.LazyFrame:
    with reads.reading(site, stamp, first, last):
        return dataset(site).totals(name, first, last)


def stays(site: Site, first: date | None = None, last: date | None = None) -> pl.LazyFrame:
    with reads.reading(site, stamp, first, last):
        return dataset(site).stays(first, last)


def requests(
    site: Site, start: int | None = None, end: int | None = None, reason: str | None = None
) -> pl.LazyFrame:
    # A visit's lines lie with the day on which it began.
    first = _day_of(None if start is None else start - 24 * 3600, site)
    with reads.reading(site, stamp, first, _day_of(end and end - 1, site)):
        return dataset(site).requests(start, end, reason)


def _day_of(time: int | None, site: Site) -> date | None:
    try:
        return None if time is None else datetime.fromtimestamp(time, site.zone).date()
    except (OverflowError, ValueError):  # past the calendar's end, which is no limit
        return None


def coverage(site: Site) -> pl.DataFrame:
    return dataset(site).coverage()


def gaps(site: Site) -> list[tuple[int, int]]:
    return dataset(site).gaps()


def hosts(site: Site) -> tuple[tuple[str, ...], bool]:
    """The site's hosts, the main one first, and whether they were inferred from the logs."""
    found = dataset(site).hosts
    return found.names, found.inferred


def proxy_warning(site: Site) -> str | None:
    return dataset(site).proxy_warning()
