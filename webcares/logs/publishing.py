"""Changing a site's data: write new files under its lock, then name them in one commit.

A crash before the commit leaves only files that nothing names, and the next `tidy` deletes them.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from mining.derivation import DERIVATION
from mining.errors import InputError
from mining.sessions.rules import Rules
from mining.store import Dataset
from mining.store.folders import sweep
from mining.store.packing import rezoned
from mining.store.packs import Pack
from mining.work import Work
from webcares.jobs import schedules
from webcares.logs import stored
from webcares.logs.models import Publication
from webcares.sites.models import Site

GRACE = timedelta(hours=1)
"""How long the files of a replaced version stay, for pages and jobs that still read them."""


def rules_of(site: Site) -> Rules:
    """The site's rules, with the host of its address first among the hosts."""
    return with_host(site, Rules.from_json(site.rules))


def with_host(site: Site, rules: Rules) -> Rules:
    return replace(rules, hosts=(site.host, *rules.hosts))


@contextmanager
def changing(site: Site) -> Iterator[Dataset]:
    """Takes the site's lock and gives its current data, on which to build the next."""
    with site.lock():
        try:
            site.refresh_from_db()
        except Site.DoesNotExist:
            raise InputError(f"The site {site.slug!r} has been deleted.") from None
        tidy(site)
        try:
            yield stored.dataset(site)
        finally:
            tidy(site)


def packs_of(site: Site, before: Dataset, work: Work) -> list[Pack]:
    """The stored lines, in the days of the zone that the site has now."""
    if before.zone == site.timezone:
        return before.packs
    return rezoned(before.packs, before.zone, site.timezone, work)


@contextmanager
def publishing(
    site: Site, before: Dataset, after: Dataset, grace: timedelta | None = GRACE
) -> Iterator[None]:
    """One transaction, for the block's own changes and for making `after` the current data.

    Without `grace`, no earlier version stays, since it holds what must be deleted.
    """
    changes = after.changed_reasons(before)
    moved = after.extents() if before.packs and before.zone != after.zone else {}
    with transaction.atomic():
        Publication.objects.filter(site=site).delete()
        Publication.objects.create(site=site, manifest=after.manifest, derivation=DERIVATION)
        if grace is None:
            site.leftovers.all().delete()
        elif folders := before.folder_names - after.folder_names:
            site.leftovers.create(folders=sorted(folders), until=timezone.now() + grace)
        yield
        _recount(site, changes)
        _redate(site, moved)
        _save_spellings(site, after.rules.found_spellings)
        site.changed("logs" if grace else "all")
    if grace is None:
        transaction.on_commit(_empty_journal)


def _empty_journal() -> None:
    """SQLite zeroes what is deleted, but its write-ahead log keeps earlier states of each page."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _save_spellings(site: Site, found: tuple[str, ...]) -> None:
    """So that the crawl, and pages that people type, are named as the visits' pages are."""
    if tuple(site.rules.get("found_spellings", ())) != found:
        site.rules = site.rules | {"found_spellings": list(found)}
        site.save(update_fields=["rules"])


def _recount(site: Site, changes: dict[str, dict[str, int]]) -> None:
    """Only of the imports whose lines now count otherwise."""
    for record in site.imports.in_bulk(changes, field_name="batch").values():
        reasons = Counter(record.reasons)
        reasons.update(changes[record.batch])
        record.count(reasons)
        record.save()


def _redate(site: Site, extents: dict[str, tuple[int, int]]) -> None:
    """Lines that name no zone have moved with the site's."""
    for batch, times in extents.items():
        first, last = (datetime.fromtimestamp(time, UTC) for time in times)
        site.imports.filter(batch=batch).update(first=first, last=last)


def tidy_when_due(site: Site, work: Work | None = None) -> None:
    """Repeats until no former data is left, for a site that may not change again soon."""
    with site.lock():
        tidy(site)
        if not site.leftovers.exists():
            schedules.stop(site, tidy_when_due)


def tidy(site: Site) -> None:
    """Deletes the former data that is past its grace, and what work that was killed has left."""
    with site.lock():
        site.leftovers.filter(until__lte=timezone.now()).delete()
        kept = site.leftovers.values_list("folders", flat=True)
        sweep(stored.root_of(site), stored.dataset(site).folder_names.union(*kept))
