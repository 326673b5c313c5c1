"""One version of a site's data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from mining.sessions.hosts import Hosts, resolve
from mining.sessions.model import Sessions
from mining.sessions.reasons import binned
from mining.sessions.rules import Rules
from mining.sessions.spellings import with_spellings
from mining.store import diagnosis
from mining.store.basis import Basis
from mining.store.days import day_number
from mining.store.deriving import Derived, derive
from mining.store.folders import digest, scan, small_table
from mining.store.nothing import no_stays, no_total
from mining.store.packs import REJECTED_IN_FILE, Pack
from mining.store.requests import scan_requests
from mining.store.visits import Visits, as_sessions, no_visits, seeing
from mining.work import Work, on_threads

_EVER = 2**62


@dataclass(frozen=True)
class Dataset:
    """Days are in its `zone`. Where a method takes two, both are included, and None is no limit."""

    root: Path
    zone: str = "UTC"
    rules: Rules = field(default_factory=Rules)
    hosts: Hosts = field(default_factory=Hosts)
    derived: Sequence[Derived] = ()
    """For each pack, in order of time."""

    @classmethod
    def derive(
        cls,
        root: Path,
        packs: Sequence[Pack],
        zone: str,
        rules: Rules,
        work: Work,
        *,
        totals: bool = True,
    ) -> Dataset:
        """The dataset of these packs under these rules.

        Only the steps whose inputs are new are done. So this one call serves an import, an undo
        and a change of rules, and each costs what it touches.
        """
        hosts = resolve(rules.hosts, (vote for pack in packs for vote in pack.facts["votes"]))
        votes = (vote for pack in packs for vote in pack.facts["spellings"])
        rules = with_spellings(rules, hosts, votes)
        derived = derive(Basis(root, rules, hosts), packs, work, totals=totals)
        return cls(root, zone, rules, hosts, derived)

    @classmethod
    def from_manifest(cls, root: Path, manifest: dict[str, Any]) -> Dataset:
        basis = Basis.from_json(root, manifest)
        derived = [Derived.named(root, names) for names in manifest["packs"]]
        return cls(root, manifest["zone"], basis.rules, basis.hosts, derived)

    @property
    def manifest(self) -> dict[str, Any]:
        """All that `from_manifest` needs, as JSON."""
        packs = [one.names for one in self.derived]
        return {"zone": self.zone, "packs": packs} | self._basis.to_json()

    @property
    def packs(self) -> list[Pack]:
        return [one.pack for one in self.derived]

    @property
    def folder_names(self) -> set[str]:
        return {name for one in self.derived for name in one.names}

    @property
    def _basis(self) -> Basis:
        return Basis(self.root, self.rules, self.hosts)

    def _of_days(self, first: date | None, last: date | None) -> list[Derived]:
        low, high = (day_number(first) if first else -_EVER), (day_number(last) if last else _EVER)
        return [one for one in self.derived if _meets(one.visits.facts["days"], low, high)]

    def stamp(self, first: date | None = None, last: date | None = None) -> str:
        """Changes whenever anything of these days does, and seldom otherwise."""
        return digest(repr([one.visits for one in self._of_days(first, last)]))

    def sessions(
        self, first: date | None = None, last: date | None = None, where: pl.Expr | None = None
    ) -> Sessions:
        """Those that began on these days, and whose `info` meets the condition."""
        chosen = _during(first, last) & (pl.lit(True) if where is None else where)

        def read(one: Derived, work: Work) -> Visits | None:
            mask = one.visits.scan("visits").select(chosen.fill_null(False)).collect().to_series()
            if not mask.any():
                return None
            visits = Visits.stored(one.visits)
            return visits if mask.all() else visits.take(mask)

        parts = on_threads(read, self._of_days(first, last), Work())
        return as_sessions([part for part in parts if part])

    def visits(self, first: date | None = None, last: date | None = None) -> pl.LazyFrame:
        """The `info` of `sessions` with each one's `length`, of which any columns can be read."""
        if not (found := self._of_days(first, last)):
            return no_visits().lazy()
        return scan((one.visits for one in found), "visits").filter(_during(first, last))

    def seeing(self, pages: pl.Series, first: date | None, last: date | None) -> pl.Series:
        """The ids of the visits of these days that saw one of the pages."""
        parts = [seeing(one.visits, pages) for one in self._of_days(first, last)]
        rows = pl.concat([no_visits().select("id", "day"), *parts])
        return rows.filter(_during(first, last))["id"]

    def totals(
        self, name: str, first: date | None = None, last: date | None = None
    ) -> pl.LazyFrame:
        """The rows of one of `totals.TOTALS`, still to be added up."""
        if not (found := self._of_days(first, last)):
            return no_total(name).lazy()
        folders, table = [one.visits for one in found], f"total-{name}"
        if name == "traffic":  # a row a day, which nearly every page reads
            rows = pl.concat((small_table(one, table) for one in folders), rechunk=True).lazy()
        else:
            rows = scan(folders, table)
        return rows.filter(_during(first, last))

    def stays(self, first: date | None = None, last: date | None = None) -> pl.LazyFrame:
        """Who each stay was, beside its verdict. `day` is a number, as the judging has it."""
        if not (found := self._of_days(first, last)):
            return no_stays().lazy()
        return scan((one.visits for one in found), "stays").filter(_during(first, last))

    def requests(
        self, start: int | None = None, end: int | None = None, reason: str | None = None
    ) -> pl.LazyFrame:
        """Every line from `start` until `end`, but for duplicates: see `requests.SCHEMA`.

        They come in order of time, but that a visit's lines stay with the day of its start.
        Given a `reason`, only its lines come, and packs that have none are not read.
        """
        start, end = -_EVER if start is None else start, _EVER if end is None else end
        readers = [
            partial(one.judged_lines, self._basis)
            for one in self.derived
            if _meets(one.visits.facts["times"], start, end - 1)
            if reason is None or one.visits.facts["reasons"].get(reason)
        ]
        lines = scan_requests(readers, start, end)
        return lines.filter(reason=reason) if reason else lines

    @cached_property
    def latest_start(self) -> int | None:
        """That of the last session."""
        starts = (one.visits.facts["starts"] for one in reversed(self.derived))
        return next((ends[-1] for ends in starts if ends), None)

    def rejected(self, batch: str | None = None) -> pl.LazyFrame:
        """The unreadable lines of one import, or of all: file, line, reason and text."""
        packs = [pack for pack in self.packs if pack.facts["rejected"]]
        if not packs:
            return REJECTED_IN_FILE.to_frame().lazy()
        lines = scan(packs, "rejected")
        return (lines.filter(batch=batch) if batch else lines).select(*REJECTED_IN_FILE)

    def extents(self) -> dict[str, tuple[int, int]]:
        """By import, the times of its first and its last stored line."""
        if not self.derived:
            return {}
        ends = {"first": pl.min("time"), "last": pl.max("time")}
        files = pl.concat(pack.scan("rows").group_by("file").agg(**ends) for pack in self.packs)
        files = files.join(scan(self.packs, "files").select("file", "batch").unique(), "file")
        found = files.group_by("batch").agg(pl.min("first"), pl.max("last")).collect()
        return {batch: (first, last) for batch, first, last in found.iter_rows()}

    def coverage(self) -> pl.DataFrame:
        """The hours that have any line, as seconds since 1970, and how many `requests`."""
        return self._coverage

    @cached_property
    def _coverage(self) -> pl.DataFrame:
        hours = [hour for pack in self.packs for hour in pack.facts["hours"]]
        # A teacher's export says nothing of which days the server's log covers.
        hours = hours or [hour for pack in self.packs for hour in pack.facts["viewing_hours"]]
        table = pl.DataFrame(hours, {"hour": pl.Int64, "requests": pl.Int64}, orient="row")
        return table.group_by("hour").sum().sort("hour")  # Some zones' days end within an hour.

    def gaps(self) -> list[tuple[int, int]]:
        """The start and end of each silence that is too long to be chance."""
        return self._gaps

    @cached_property
    def _gaps(self) -> list[tuple[int, int]]:
        return diagnosis.gaps(self.coverage())

    def proxy_warning(self) -> str | None:
        """What to do, if the latest lines show proxies where they should show visitors."""
        return self._proxy_warning

    @cached_property
    def _proxy_warning(self) -> str | None:
        if not self.derived:
            return None
        latest = self.derived[-2:]
        visitors = scan((one.visits for one in latest), "visitors").unique("visitor").collect()
        pageviews = sum(one.visits.facts["reasons"].get("pageview", 0) for one in latest)
        return diagnosis.proxy_warning(visitors, pageviews)

    def reasons(self) -> dict[str, int]:
        """How many stored lines have each `Reason`."""
        counts: Counter[str] = Counter()
        for one in self.derived:
            counts.update(one.visits.facts["reasons"])
        return dict(counts)

    def counts(self) -> dict[str, int]:
        """Where the stored lines went, and the number of `sessions`."""
        rejected = sum(pack.facts["rejected"] for pack in self.packs)
        return {
            "lines": rejected + sum(pack.facts["rows"] for pack in self.packs),
            "rejected": rejected,
            **binned(self.reasons()),
            "sessions": sum(one.visits.facts["sessions"] for one in self.derived),
        }

    def changed_reasons(self, before: Dataset) -> dict[str, dict[str, int]]:
        """By import, how many more lines have each reason than in an earlier version."""
        now, then = ({one.visits for one in data.derived} for data in (self, before))
        tables = [
            scan(folders, "tallies").with_columns(pl.col("lines") * sign)
            for folders, sign in ((now - then, 1), (then - now, -1))
            if folders
        ]
        found: dict[str, dict[str, int]] = {}
        if tables:
            sums = pl.concat(tables).group_by("batch", "reason").sum().filter(pl.col("lines") != 0)
            for batch, reason, lines in sums.collect().iter_rows():
                found.setdefault(batch, {})[reason] = lines
        return found


def _meets(ends: list[int], low: int, high: int) -> bool:
    return bool(ends) and ends[0] <= high and ends[1] >= low


def _during(first: date | None, last: date | None) -> pl.Expr:
    return pl.col("day").cast(pl.Date).is_between(first or date.min, last or date.max)
