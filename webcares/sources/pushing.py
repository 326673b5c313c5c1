"""Taking batches of lines that a shipper or a CDN sends, and importing those that wait."""

import re
from datetime import timedelta
from time import time_ns

import polars as pl
from django.db import transaction
from django.db.models import Count, Sum

from mining import logs
from mining.errors import InputError
from mining.logs.formats import choose
from mining.logs.reader import NoLogError
from mining.logs.schema import REJECTED
from mining.logs.sources import Stream
from mining.store.packs import Lines
from mining.store.reading import Reading, lines_of_many
from mining.store.writing import LogFile
from mining.work import Work
from webcares.accounts.keys import digest_of, new_key
from webcares.jobs import schedules
from webcares.logs import waiting
from webcares.logs.columns import kept_format
from webcares.logs.following import LIVE_GRACE
from webcares.logs.importing import adding, note, todays_import, writer_of
from webcares.logs.privacy import privacy_of
from webcares.logs.publishing import changing, rules_of
from webcares.sites.models import Site
from webcares.sources.models import PushToken
from webcares.wording import counted

PREFIX = "webcares_push_"
STREAM = "push"
"""All batches are of one stream, so a line that is sent again is a duplicate, in any batch."""
MOST_BYTES = 32 << 20
MOST_LINES = 250_000
MOST_WAITING_BATCHES = 1000
MOST_WAITING_LINES = 1_000_000

_NAME = "batch"
_CLOUDFLARES_TEST = re.compile(r"""line 1 is '\{"content" ?: ?"tests?"|has the columns content\b""")


class TooLargeError(InputError):
    pass


def new_token(site: Site, format: str = "") -> str:
    """It replaces the site's former one."""
    choose(format or None)
    key = PREFIX + new_key()
    with transaction.atomic():
        values = {"digest": digest_of(key), "format": format, "problem": ""}
        PushToken.objects.update_or_create(site=site, defaults=values)
        # It outlasts the token, for the batches that still wait.
        schedules.repeat(site, "Import pushed logs", import_waiting, timedelta())
    return key


def token_of(key: str) -> PushToken | None:
    return PushToken.objects.filter(digest=digest_of(key)).select_related("site").first()


def is_flooded(site: Site) -> bool:
    held = site.waiting_batches.aggregate(batches=Count("pk"), lines=Sum("lines", default=0))
    return held["batches"] >= MOST_WAITING_BATCHES or held["lines"] >= MOST_WAITING_LINES


def receive(token: PushToken, body: bytes) -> Reading:
    """Reads a batch at once, so that what waits holds nothing that the site may not keep."""
    site, reading, blocks = token.site, Reading(), []
    format = token.format or kept_format(site) or None
    try:
        for block in logs.read(
            [Stream(_NAME, [body])], format, site.timezone, site.key, coded=True
        ):
            blocks.append(block)
            reading.count(block, _NAME)
            if reading.requests + reading.rejected > MOST_LINES:
                raise TooLargeError(f"{_NAME}: has more than {MOST_LINES:,} lines, the limit")
    except InputError as error:
        is_empty = isinstance(error, NoLogError) and error.is_empty
        if is_empty or _CLOUDFLARES_TEST.search(str(error)):
            return reading
        raise
    if reading.requests + reading.rejected:
        file = LogFile("", 0)
        lines = Lines.joined([file.lines(one.requests, one.rejected, one.words) for one in blocks])
        rejected = lines.rejected.select(*REJECTED)
        waiting.keep(site, lines.requests, rejected, reading, privacy_of(site, rules_of(site)))
    return reading


def any_waits(site: Site) -> bool:
    return site.waiting_batches.exists()


def import_waiting(site: Site, work: Work | None = None) -> dict[str, str]:
    """All that waits, in one commit, into the import of the day."""
    work, reading = work or Work(), Reading()
    with changing(site) as before:
        if batches := list(site.waiting_batches.order_by("pk")):
            record, tables = todays_import(site, STREAM, "Pushed lines"), []
            for number, batch in enumerate(batches):
                read, *its_tables = waiting.in_zone(batch, site.timezone)
                reading.add(read)
                place = pl.lit(number, pl.Int64)
                tables.append([one.with_columns(number=place) for one in its_tables])
            requests, rejected = (
                pl.concat(one, how="diagonal") for one in zip(*tables, strict=True)
            )
            like = LogFile(record.batch, time_ns(), stream=STREAM)
            lines = lines_of_many(like, [_NAME] * len(batches), requests, rejected, {})
            new = writer_of(site).write([lines])
            with adding(site, before, new, work, LIVE_GRACE) as after:
                site.waiting_batches.filter(pk__in=[batch.pk for batch in batches]).delete()
                note(record, reading, after)
    return {"message": f"Read {counted(reading.requests + reading.rejected, 'line')}."}
