"""Stored lines together with all that was derived from them, as one lazy table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars.io.plugins import register_io_source

from mining.health.targets import targets_of
from mining.logs.schema import MEDIA
from mining.sessions.classify import Classified
from mining.sessions.coded import TEXTS, Coded, Lookup, Names, numbered_texts
from mining.sessions.documents import Kind
from mining.sessions.groups import Groups, numbers_of
from mining.sessions.reasons import Reason
from mining.work import Work, cores, on_threads

SCHEMA = pl.Schema(
    {
        "time": pl.Int64,
        "day": pl.Date,  # in the site's zone
        "client": pl.String,
        "agent": pl.String,
        "visitor": pl.Int64,
        "session": pl.Int64,  # null for a robot, and for a request with no pageview near it
        "stay": pl.Int64,  # the same, but also for those; null for a robot that names itself
        "bin": pl.String,
        "reason": pl.String,
        "fate": pl.UInt8,  # the same as a number, which is quicker to test: see `Reason`
        "by_robot": pl.Boolean,
        "method": pl.String,
        "sends": pl.Boolean,  # as a form does: by a method other than GET and HEAD
        "target": pl.String,
        "named_target": pl.String,  # see `health.targets`; null for another site's host
        "kind": pl.UInt8,  # see `documents.Kind`
        "status": pl.UInt16,
        "bytes": pl.Int64,
        "duration_ms": pl.Float32,
        "country": pl.String,  # where the log has it, or it was looked up before hashing
        "genuine": pl.Boolean,  # whether a crawler's address was its maker's, before hashing
        "host": pl.String,
        "referrer": pl.String,
        "page": pl.String,
        "referrer_page": pl.String,
        "source": pl.String,
    }
)
SCHEMA.update(MEDIA)

_MADE_OF = {
    "client": ["peer", "forwarded"],
    "sends": ["method"],
    "named_target": ["target", "host"],
    "page": ["target", "host"],
    "referrer_page": ["referrer", "host"],
    "source": ["referrer"],
    "kind": ["target"],
}
_BINS = pl.Series([reason.bin for reason in Reason])
_OF_ROBOTS = (_BINS == "robot").to_numpy()
_REASONS = pl.Series([reason.name.lower() for reason in Reason])

Reader = Callable[[set[str] | None], "JudgedLines"]
"""Gives a pack's lines with these stored columns, or with all."""


def scan_requests(readers: Sequence[Reader], start: int, end: int) -> pl.LazyFrame:
    """Reads a few packs at a time, and spells out only the wanted rows and columns."""

    def batches(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        wanted = list(SCHEMA) if columns is None else columns or ["time"]
        tested = [] if predicate is None else predicate.meta.root_names()
        if predicate is not None and limit is not None:  # Polars means the limit to come first
            for head in batches(list({*wanted, *tested}), None, limit, None):
                yield head.filter(predicate).select(wanted)
            return

        def read(reader: Reader, work: Work) -> pl.DataFrame:
            return reader(_stored([*wanted, *tested])).counted(start, end).table(wanted, predicate)

        for at in range(0, len(readers), at_once := 2 * cores()):
            for table in list(on_threads(read, readers[at : at + at_once], Work())):
                yield (table := table[:limit])
                if limit is not None and (limit := limit - len(table)) == 0:
                    return

    return register_io_source(batches, schema=SCHEMA) if readers else SCHEMA.to_frame().lazy()


def _stored(columns: Sequence[str]) -> set[str] | None:
    if "visitor" in columns:  # which is made of whatever stands in for a hashed address
        return None
    return {"time"}.union(*(_MADE_OF.get(name, [name]) for name in columns))


@dataclass(frozen=True)
class JudgedLines:
    """The lines that a pack owns, each with its final reason and its stay."""

    classified: Classified
    fates: NDArray[np.uint8]
    stay: NDArray[np.int32]
    """A place in `stays`, whose last row is for the lines that are in none."""
    stays: pl.DataFrame
    _columns: dict[str, pl.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, classified: Classified, fates: pl.DataFrame, stays: pl.DataFrame) -> JudgedLines:
        """`fates` are the lines' own reasons and their stays, and `stays` have the verdicts."""
        stay, own = fates["stay"].to_numpy(), fates["reason"].to_numpy()
        verdict = np.append(stays["reason"].to_numpy(), np.uint8(0)).take(stay)
        is_visit = (pl.col("pageviews") > 0) & (pl.col("reason") == 0)
        ids = stays.select(stay="id", session=pl.when(is_visit).then("id"))
        ids = pl.concat([ids, ids.clear(1)], rechunk=True)
        return cls(classified, verdict + own * (verdict == 0), stay, ids)

    @property
    def requests(self) -> Coded:
        return self.classified.requests

    def counted(self, start: int = -(2**62), end: int = 2**62) -> JudgedLines:
        """Those from `start` until `end` that are no duplicates."""
        time = self.requests["time"]
        chosen = (self.fates != Reason.DUPLICATE.value) & (time >= start) & (time < end)
        return self if chosen.all() else self._take(np.flatnonzero(chosen))

    def tally(self, column: str) -> pl.DataFrame:
        """How many `lines` have each `reason` and each value of a stored column of numbers."""
        values = self.requests.rows[column]
        groups = Groups(
            values.unique().sort().to_numpy().searchsorted(values.to_numpy()), self.fates
        )
        reasons = _REASONS.gather(self.fates[groups.rows])
        return values[groups.rows].to_frame().with_columns(reason=reasons, lines=groups.sizes)

    def table(self, names: Sequence[str], where: pl.Expr | None = None) -> pl.DataFrame:
        if where is None:
            return pl.DataFrame([self._column(name) for name in names])
        return self._spelled(names, self._rows(where))

    def sums(
        self, keys: Sequence[str | pl.Expr], where: pl.Expr, summed: dict[str, pl.Expr]
    ) -> pl.DataFrame:
        """See `Days.sums`. Groups by numbers, and spells out the keys of one line a group."""
        rows = self._rows(where)
        named = [key for key in keys if isinstance(key, str)]
        further = [key for key in keys if not isinstance(key, str)]
        read = {name for one in (*further, *summed.values()) for name in one.meta.root_names()}
        lines = self._spelled(list({"time", *read}), rows)
        time, lines = lines["time"].to_numpy(), lines.select(*further, **summed)
        made = lines.drop(*summed)
        groups = Groups(*(self._codes(name, rows) for name in named), *map(numbers_of, made))
        return self._spelled(named, rows[groups.rows]).with_columns(
            *(column[groups.rows] for column in made),
            **{name: groups.sum(lines[name].fill_null(0).to_numpy()) for name in summed},
            requests=groups.sizes.astype(np.uint32),
            first=groups.extreme(np.minimum, time),
            last=groups.extreme(np.maximum, time),
        )

    def _rows(self, where: pl.Expr) -> NDArray[np.int64]:
        tested = self.table(list({"time", *where.meta.root_names()}))
        chosen = tested.with_columns(chosen=where.fill_null(False))["chosen"]
        return np.flatnonzero(chosen.to_numpy())

    def _codes(self, name: str, rows: NDArray) -> NDArray:
        """Small numbers that are equal where the column's values are."""
        if name in TEXTS:
            return self.requests[name].take(rows)
        if lookup := self._lookup(name, rows):
            return numbered_texts(lookup[0])[1].take(lookup[1])
        return numbers_of(self._made(name, rows))

    def _spelled(self, names: Sequence[str], rows: NDArray) -> pl.DataFrame:
        """Names the pages of these lines alone, unless all have theirs already."""
        known = self._columns
        return pl.DataFrame(
            {name: known[name][rows] if name in known else self._made(name, rows) for name in names}
        )

    def _take(self, rows: NDArray) -> JudgedLines:
        requests = Coded(self.requests.rows[rows], self.requests.words)
        classified = replace(self.classified, requests=requests)
        return JudgedLines(classified, self.fates[rows], self.stay[rows], self.stays)

    def _column(self, name: str) -> pl.Series:
        if name not in self._columns:
            self._columns[name] = self._made(name, slice(None)).rename(name)
        return self._columns[name]

    @cached_property
    def _target_names(self) -> Names:
        return Names(len(self.classified.urls[0]))

    def _named_targets(self, rows: NDArray | slice) -> Lookup:
        classified, (urls, places) = self.classified, self.classified.urls

        def named(codes: NDArray) -> pl.Series:
            some = urls[codes]
            some = some.with_columns(is_document=some["kind"] == Kind.DOCUMENT.value)
            return targets_of(some, classified.rules, classified.hosts)

        return self._target_names.of(places[rows], named)

    def _lookup(self, name: str, rows: NDArray | slice) -> Lookup | None:
        """For a column of derived texts."""
        classified = self.classified
        lookups: dict[str, Callable[[], Lookup]] = {
            "client": lambda: (classified.clients[0], classified.clients[1][rows]),
            "named_target": lambda: self._named_targets(rows),
            "page": lambda: classified.pages(rows),
            "referrer_page": lambda: classified.referrer_pages(rows),
            "source": lambda: (classified.sources, self.requests["referrer"][rows]),
            "bin": lambda: (_BINS, self.fates[rows]),
            "reason": lambda: (_REASONS, self.fates[rows]),
        }
        return lookups[name]() if name in lookups else None

    def _made(self, name: str, rows: NDArray | slice) -> pl.Series:
        requests = self.requests
        numbers: dict[str, Callable[[], NDArray | pl.Series]] = {
            "day": lambda: requests.rows["day"][rows].cast(pl.Date),
            "visitor": lambda: self.classified.visitors[rows],
            "session": lambda: self.stays["session"].gather(self.stay[rows]),
            "stay": lambda: self.stays["stay"].gather(self.stay[rows]),
            "fate": lambda: self.fates[rows],
            "by_robot": lambda: _OF_ROBOTS.take(self.fates[rows]),
            "sends": lambda: _sending(requests.words["method"]).take(requests["method"][rows]),
            "kind": lambda: self.classified.kinds[rows],
        }
        if name in numbers:
            return pl.Series(numbers[name]())
        if lookup := self._lookup(name, rows):
            return pl.Series.gather(*lookup)
        if name in TEXTS:
            return requests.words[name].gather(requests[name][rows])
        if name in requests.rows.columns:
            return requests.rows[name][rows]
        return pl.Series([], dtype=SCHEMA[name]).clear(len(self.fates[rows]))


def _sending(methods: pl.Series) -> NDArray[np.bool_]:
    return ~methods.is_in(["GET", "HEAD"]).fill_null(True).to_numpy()
