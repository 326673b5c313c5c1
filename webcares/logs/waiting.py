"""Pushed batches between their acknowledgement and their import.

They wait in the database, so the commit that publishes their lines also deletes them, and a backup
holds each line once.
"""

from dataclasses import asdict
from io import BytesIO

import polars as pl

from mining.sessions.coded import TEXTS, Coded
from mining.store.packing import reread_lines
from mining.store.privacy import Privacy
from mining.store.reading import Reading
from webcares.logs.models import WaitingBatch
from webcares.sites.models import Site


def keep(
    site: Site, requests: Coded, rejected: pl.DataFrame, reading: Reading, privacy: Privacy
) -> None:
    """The batch is on disk when this returns."""
    lines = reading.requests + reading.rejected
    allowed = _packed(*privacy.applied(requests, rejected))
    site.waiting_batches.create(reading=asdict(reading), lines=lines, zone=site.timezone, **allowed)


def tables_of(batch: WaitingBatch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its requests, with their texts spelled out, and its rejected lines."""
    return pl.read_ipc(bytes(batch.requests)), pl.read_ipc(bytes(batch.rejected))


def in_zone(batch: WaitingBatch, zone: str) -> tuple[Reading, pl.DataFrame, pl.DataFrame]:
    """What was read, and its tables, as if the site had had this zone when the batch came."""
    reading, (requests, rejected) = Reading(**batch.reading), tables_of(batch)
    if batch.zone not in ("", zone) and len(requests):
        requests = reread_lines(requests, batch.zone, zone)
        reading.times = requests["time"].sort().gather([0, -1]).to_list()
    return reading, requests, rejected


def clean(site: Site, privacy: Privacy) -> None:
    """Takes out of the waiting batches what may no longer be kept."""
    for id in list(site.waiting_batches.values_list("pk", flat=True)):
        row = site.waiting_batches.filter(pk=id)
        requests, rejected = tables_of(row.get())
        row.update(**_packed(*privacy.applied(Coded.of([(requests, {})]), rejected)))


def _packed(requests: Coded, rejected: pl.DataFrame) -> dict[str, bytes]:
    spelled = requests.rows.with_columns(**{name: requests.text(name) for name in TEXTS})
    return {"requests": _bytes_of(spelled), "rejected": _bytes_of(rejected)}


def _bytes_of(table: pl.DataFrame) -> bytes:
    # Newer layouts write a column's whole buffer, also the texts of rows that were dropped.
    table.write_ipc(file := BytesIO(), compression="zstd", compat_level=pl.CompatLevel.oldest())
    return file.getvalue()
