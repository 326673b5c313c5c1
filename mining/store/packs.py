"""The record: every line of every import, in packs of whole days."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex

import numpy as np
import polars as pl
import polars.selectors as cs

from mining.logs.formats import viewings
from mining.logs.schema import REJECTED, REQUEST
from mining.sessions import spellings
from mining.sessions.coded import TEXTS, Coded, Words
from mining.sessions.hosts import votes_of
from mining.store.days import HOUR, days_of
from mining.store.duplicates import FILES, OVERLAPS, settled
from mining.store.folders import Folder

PACK_LINES = 400_000
"""A pack holds about this many lines at most, unless one day has more."""

REJECTED_IN_FILE = pl.Schema([("file", pl.String()), *REJECTED.items()])
# An unreadable line has no time, and takes that of the lines beside it.
UNREADABLE = pl.Schema([*REJECTED_IN_FILE.items(), ("batch", pl.String()), ("time", pl.Int64())])
_COLUMNS = pl.Schema(
    dict(REQUEST)
    | dict.fromkeys(TEXTS, pl.UInt32())
    | {"file": pl.Int64(), "excluded": pl.Boolean(), "duplicate": pl.Boolean(), "day": pl.Int32()}
)
"""Those that every pack has, in the order in which they are read."""
_OF_THE_FILE = ("line", "fingerprint", "zoned")


@dataclass(frozen=True)
class Lines:
    """What a pack holds. Each request names its `file`; see `duplicates` for the last two."""

    requests: Coded
    rejected: pl.DataFrame
    files: pl.DataFrame
    overlaps: pl.DataFrame = field(default_factory=OVERLAPS.to_frame)

    def __len__(self) -> int:
        return len(self.requests) + len(self.rejected)

    @classmethod
    def joined(cls, parts: Sequence[Lines]) -> Lines:
        """Leaves out the words that no line uses, so that what is deleted is gone."""
        return cls(
            Coded.of((part.requests.rows, part.requests.words) for part in parts),
            pl.concat(part.rejected.select(*UNREADABLE) for part in parts),
            pl.concat(part.files.select(*FILES) for part in parts).unique("file", keep="first"),
            pl.concat(part.overlaps for part in parts).unique(maintain_order=True),
        )

    def where(self, requests: pl.Expr | pl.Series, rejected: pl.Expr | pl.Series) -> Lines:
        kept = Coded(self.requests.rows.filter(requests), self.requests.words)
        return replace(self, requests=kept, rejected=self.rejected.filter(rejected))


def _by_hour(times: pl.Series) -> list[tuple[int, ...]]:
    return (times // HOUR * HOUR).rle().struct.unnest().select("value", "len").rows()


def _constants(rows: pl.DataFrame) -> dict[str, int | None]:
    """The value of each column that has but one, as half of them do in most logs."""
    found: dict[str, int | None] = {}
    for column in rows.select(_COLUMNS.keys() - {"time"}):
        if column.null_count() == len(column):
            found[column.name] = None
        elif _is_one_number(column):
            found[column.name] = column[0]
    return found


def _is_one_number(column: pl.Series) -> bool:
    is_whole = column.dtype.is_integer() or column.dtype == pl.Boolean
    return is_whole and not column.has_nulls() and column.min() == column.max()


class Pack(Folder):
    """The lines of some days, in order of time, each with its `day` and marked if `duplicate`."""

    @classmethod
    def create(cls, root: Path, lines: Lines, zone: str) -> Pack:
        pack, words = cls(root / f"lines-{token_hex(12)}"), lines.requests.words
        rows, files, overlaps = settled(lines.requests.rows, lines.files, lines.overlaps)
        rows = rows.with_columns(day=days_of(rows["time"].to_numpy(), zone))
        rejected = lines.rejected.with_columns(day=days_of(lines.rejected["time"].to_numpy(), zone))
        counted, time = ~rows["duplicate"].to_numpy(), rows["time"]
        runs = pl.concat([rows["day"], rejected["day"]]).rle().struct.unnest()
        days = runs.group_by("value").sum().sort("value")
        of_viewings = files.filter(stream=viewings.STREAM)["file"].implode()
        is_viewing = rows["file"].is_in(of_viewings).to_numpy()
        constants = _constants(rows)
        pack.write(
            {
                # Parquet is three times as quick with floats, and they hold any second exactly.
                "rows": rows.drop(*constants).cast({"time": pl.Float64}),
                "words": pl.concat(words[name].to_frame("word") for name in TEXTS),
                "rejected": rejected,
                "files": files,
                "overlaps": overlaps,
            },
            words={name: len(words[name]) for name in TEXTS},
            constants=constants,
            rows=len(rows),
            rejected=len(rejected),
            files=len(files),
            batches=sorted({*files["batch"], *rejected["batch"].unique()}),
            first=time.min(),
            last=time.max(),
            oldest=pl.concat([time.head(1), rejected["time"]]).min(),
            days=days.rows(),
            hours=_by_hour(time.filter(counted & ~is_viewing)),
            viewing_hours=_by_hour(time.filter(counted & is_viewing)),
            votes=votes_of(Coded(rows, words), counted),
            spellings=spellings.votes_of(Coded(rows, words), counted),
        )
        return pack

    def scan(self, table: str) -> pl.LazyFrame:
        if table != "rows":
            return super().scan(table)
        constants = self.facts.get("constants", {})
        same = {name: pl.lit(value, _COLUMNS[name]) for name, value in constants.items()}
        rows = super().scan(table).cast({"time": pl.Int64}).with_columns(**same)
        return rows.select(*_COLUMNS, pl.exclude(*_COLUMNS))

    @property
    def first_day(self) -> int:
        return self.facts["days"][0][0]

    @property
    def last_day(self) -> int:
        return self.facts["days"][-1][0]

    def requests(self, columns: Collection[str] | None = None) -> Coded:
        """Those of the named columns that it has, or all that anything is derived from."""
        chosen = (
            cs.exclude(_OF_THE_FILE) if columns is None else cs.by_name(*columns, require_all=False)
        )
        return self._coded(self.scan("rows").select(chosen).collect())

    def lines(self, first_day: int | None = None, last_day: int | None = None) -> Lines:
        """All that it holds, or all of these days."""
        days = pl.lit(True) if first_day is None else pl.col("day").is_between(first_day, last_day)
        tables = [self.scan(name).filter(days) for name in ("rows", "rejected")]
        rows, rejected, *others = pl.collect_all([*tables, *map(self.scan, ("files", "overlaps"))])
        return Lines(self._coded(rows), rejected, *others)

    def words(self, *columns: str) -> Words:
        sizes = self.facts["words"]
        stored = self.read("words")["word"].rechunk() if columns else pl.Series()
        ends = dict(zip(sizes, np.cumsum(list(sizes.values())).tolist(), strict=True))
        return {
            name: stored[ends[name] - sizes[name] : ends[name]].rename(name) for name in columns
        }

    def _coded(self, rows: pl.DataFrame) -> Coded:
        return Coded(rows, self.words(*(name for name in TEXTS if name in rows.columns)))
