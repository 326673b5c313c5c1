"""From blocks of lines, as they are read, to packs that end with a day."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import time, time_ns

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from mining.logs.schema import REJECTED
from mining.sessions.coded import TEXTS, Coded, Words
from mining.store import packs
from mining.store.days import HOUR, days_of
from mining.store.duplicates import FILES
from mining.store.packs import Lines, Pack
from mining.store.privacy import Privacy

_MOST_HELD = 5
"""Packs' worth of lines that wait for their day to end. More are stored, and sorted out later."""


@dataclass
class LogFile:
    """A file of an import. Lines that are appended to it later come with the same one."""

    batch: str
    number: int
    name: str = ""
    stream: str = ""
    imported: int = field(default_factory=time_ns)
    begins: int | None = None
    """The time of its first line."""
    latest: int | None = None
    """That of the last line so far."""

    @property
    def id(self) -> int:
        return xxh3_64_intdigest(f"{self.batch} {self.number}".encode()) >> 1

    def lines(self, requests: pl.DataFrame, rejected: pl.DataFrame, words: Words) -> Lines:
        """A block of it. The columns that `words` names hold places in those."""
        if len(requests):
            self.begins = requests["time"][0] if self.begins is None else self.begins
            self.latest = requests["time"][-1]
        spelled = {name: words[name].gather(requests[name]) for name in words.keys() - set(TEXTS)}
        requests = requests.with_columns(**spelled, file=pl.lit(self.id, pl.Int64))
        if "excluded" not in requests.columns:
            requests = requests.with_columns(excluded=False)
        beside = int(time()) if self.latest is None else self.latest
        rejected = rejected.select(
            pl.col("file") if "file" in rejected.columns else pl.lit(self.name).alias("file"),
            *REJECTED,
            batch=pl.lit(self.batch),
            time=pl.lit(beside, pl.Int64),
        )
        row = (self.id, self.batch, self.imported, self.number, self.stream or None, self.begins)
        files = pl.DataFrame([row] if len(requests) else [], FILES, orient="row")
        return Lines(Coded(requests, words), rejected, files)


@dataclass(frozen=True)
class Writer:
    root: Path
    zone: str
    privacy: Privacy

    def write(self, blocks: Iterable[Lines]) -> list[Pack]:
        """One pack is stored while the next is read. Their days overlap if the lines' do."""
        stored: list[Future[Pack | None]] = []
        with ThreadPoolExecutor(1) as storing:
            for gathered in self._by_days(blocks):
                if stored:
                    stored[-1].result()
                stored.append(storing.submit(self._pack, gathered))
                del gathered
        return [pack for future in stored if (pack := future.result())]

    def _by_days(self, blocks: Iterable[Lines]) -> Iterator[list[Lines]]:
        held: list[Lines] = []
        count, due = 0, packs.PACK_LINES
        for block in blocks:
            held.append(block)
            count += len(block)
            if count >= _MOST_HELD * packs.PACK_LINES:
                yield held
                held, count, due = [], 0, packs.PACK_LINES
            elif count >= due and len(block.requests):
                ended, rest = self._parted(held)
                if (done := sum(map(len, ended))) >= packs.PACK_LINES / 2:
                    yield ended
                    held, count, due = rest, count - done, packs.PACK_LINES
                else:  # Parting all that is held is too slow to try after each small block.
                    due = count + packs.PACK_LINES // 4
        if held:
            yield held

    def _parted(self, held: list[Lines]) -> tuple[list[Lines], list[Lines]]:
        """The lines of the days that have ended, and the rest. Some are written a little late.

        Where files come newest first, those are the later days.
        """
        latest = held[-1].requests["time"][-1]
        first_open, last_open = days_of(np.array([latest - HOUR, latest + HOUR]), self.zone)
        days = [days_of(block.requests["time"], self.zone) for block in held]
        earlier = sum(np.count_nonzero(some < first_open) for some in days)
        later = sum(np.count_nonzero(some > last_open) for some in days)

        def has_ended(days: NDArray) -> pl.Series:
            return pl.Series(days > last_open if later > earlier else days < first_open)

        ended, rest = [], []
        for block, own in zip(held, days, strict=True):
            requests = has_ended(own)
            rejected = has_ended(days_of(block.rejected["time"].to_numpy(), self.zone))
            ended.append(block.where(requests, rejected))
            rest.append(block.where(~requests, ~rejected))
        return list(filter(len, ended)), list(filter(len, rest))

    def _pack(self, gathered: list[Lines]) -> Pack | None:
        lines = Lines.joined(gathered)
        gathered.clear()
        requests, rejected = self.privacy.applied(lines.requests, lines.rejected)
        lines = replace(lines, requests=requests, rejected=rejected)
        return Pack.create(self.root, lines, self.zone) if len(lines) else None
