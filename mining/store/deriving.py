"""From a pack's lines to its evidence, visits and totals.

A pack is a task for any worker. It waits for no other pack's visits, only for their evidence.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from mining.sessions.classify import Classified
from mining.sessions.coded import identity
from mining.sessions.cutting import Stays, cut
from mining.sessions.robots import MEMORY_DAYS, conduct_of, evidence_of, judge
from mining.store.basis import Basis
from mining.store.borders import borders_of, owned_lines
from mining.store.folders import Folder
from mining.store.packs import Pack
from mining.store.requests import JudgedLines
from mining.store.spelled import spelled_in
from mining.store.totals import TOTALS, PackDays
from mining.store.visits import visits_of
from mining.traffic.visits import described
from mining.work import Work

SAMPLED_VISITORS = 5000
"""Enough to tell whether the clients are proxies. Their order is that of a hash."""
_KEPT = ("day", "start", "visitor", "client", "agent", "landing", "requests", "pageviews", "assets")
"""Of a stay's conduct."""


@dataclass(frozen=True)
class Derived:
    """A pack, and the folders that are derived from it."""

    pack: Pack
    evidence: Folder
    visits: Folder
    edges: Folder | None = None
    border: Folder | None = None
    spelled: Folder | None = None

    @classmethod
    def named(cls, root: Path, names: Sequence[str]) -> Derived:
        folders = {name.partition("-")[0]: Folder(root / name) for name in names[1:]}
        return cls(Pack(root / names[0]), **folders)

    @property
    def names(self) -> list[str]:
        folders = (self.pack, self.evidence, self.visits, self.edges, self.border, self.spelled)
        return [folder.name for folder in folders if folder]

    def judged_lines(self, basis: Basis, columns: set[str] | None = None) -> JudgedLines:
        classified = basis.classified(owned_lines(self.pack, self.border, columns))
        stays = self.visits.scan("stays").select("id", "reason", "pageviews")
        return JudgedLines.of(classified, *pl.collect_all([self.visits.scan("fates"), stays]))


def derive(basis: Basis, packs: Sequence[Pack], work: Work, *, totals: bool) -> list[Derived]:
    """Does only the steps whose inputs are new."""
    spelled = spelled_in(basis, packs, work.part(0, 0.02))
    entries: dict[Pack, list[str]] = {
        pack: spelled[pack].facts["entries"] if spelled else [] for pack in packs
    }
    borders = borders_of(basis, entries, work.part(0.02, 0.1))
    found: list[Derived] = []
    tasks, earlier = [], list[Derived]()
    for pack in packs:
        edges, border = borders.get(pack, (None, None))
        traded = border.facts["traded"] if border else ""
        own = basis.derived("evidence", pack, entries[pack], traded)
        earlier = [one for one in earlier if one.pack.last_day >= pack.first_day - MEMORY_DAYS]
        evidence = [*(one.evidence for one in earlier), own]
        visits = basis.derived("visits", evidence, sorted(TOTALS) if totals else [])
        found.append(Derived(pack, own, visits, edges, border, spelled.get(pack)))
        names = [one.names for one in (*earlier, found[-1])]
        tasks.append({"folder": visits.name, "packs": names, "totals": totals})
        earlier.append(found[-1])
    work.part(0.1, 1).spread(derive_pack, basis.pieces(tasks), "Finding people and their visits")
    return found


def derive_pack(piece: dict[str, Any], work: Work) -> None:
    """Of the `packs`, the last. The others are those whose evidence it is judged by."""
    basis = Basis.of_piece(piece)
    *earlier, derived = (Derived.named(basis.root, names) for names in piece["packs"])
    with _finding(derived.evidence, work):
        found = _Found.in_pack(basis, derived)
    # Pieces begin in order, so this mostly waits a moment at most, and seldom does the work.
    for one in earlier:
        if not one.evidence.exists():
            with _finding(one.evidence, work):
                if not one.evidence.exists():
                    _Found.in_pack(basis, one)
    evidence = (one.evidence.read("evidence") for one in (*earlier, derived))
    verdicts = judge(found.conduct, evidence, basis.rules)

    ids = identity(found.conduct["visitor"].to_numpy(), found.conduct["start"].to_numpy())
    stays = found.conduct.select(_KEPT).with_columns(verdicts, id=ids)
    visits = visits_of(found.classified, found.stays, found.names, stays)
    visits = visits.described_by(described(visits.info, basis.rules))
    lines = JudgedLines.of(found.classified, found.fates, stays)
    tallies = _tallies(derived, lines)
    tables = {"fates": found.fates, "stays": stays, "visitors": found.visitors, "tallies": tallies}
    del found
    work.report(0.7)
    if piece["totals"]:
        days = PackDays(lines, visits)
        tables |= {f"total-{name}": total(days) for name, total in TOTALS.items()}
    day, time = lines.requests.rows["day"], lines.requests.rows["time"]
    derived.visits.write(
        tables | visits.tables(),
        sessions=len(visits.info),
        starts=visits.info["start"].gather([0, -1]).to_list() if len(visits.info) else [],
        reasons=dict(tallies.group_by("reason").agg(pl.sum("lines")).iter_rows()),
        days=[day.min(), day.max()] if len(day) else [],
        times=[time.min(), time.max()] if len(day) else [],
    )


@contextmanager
def _finding(evidence: Folder, work: Work) -> Iterator[None]:
    """A lock that is held by whoever is finding it."""
    lock = FileLock(evidence.path.with_name("locks") / evidence.name, poll_interval=0.005)
    while not lock.is_locked:
        work.check()
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class _Found:
    """What a pack's lines show before anyone is judged."""

    classified: Classified
    stays: Stays
    names: pl.Series
    conduct: pl.DataFrame
    fates: pl.DataFrame
    """Each line's own `reason` and its `stay`. Those in none have the number of stays."""
    visitors: pl.DataFrame

    @classmethod
    def in_pack(cls, basis: Basis, derived: Derived) -> _Found:
        """Stores the pack's evidence on the way."""
        classified = basis.classified(owned_lines(derived.pack, derived.border))
        reasons = classified.reasons(classified.requests["duplicate"])
        found = classified.events(reasons)
        names, visitors = found["names"]["name"], found["visitors"].head(SAMPLED_VISITORS)
        stays = cut({column.name: column.to_numpy() for column in found.pop("events")}, basis.rules)
        conduct = conduct_of(classified, stays, names)
        if not derived.evidence.exists():
            derived.evidence.write({"evidence": evidence_of(conduct)})

        stay = np.full(len(reasons), len(stays), np.int32)
        reasons[stays.events["row"]], stay[stays.events["row"]] = stays.events["reason"], stays.stay
        fates = pl.DataFrame({"reason": reasons, "stay": stay})
        return cls(classified, stays, names, conduct, fates, visitors)


def _tallies(derived: Derived, lines: JudgedLines) -> pl.DataFrame:
    """How many lines of each import have each reason."""
    files = [derived.pack.scan("files")]
    if derived.border:
        files.append(derived.border.scan("borrowed"))
    batches = pl.concat(one.select("file", "batch") for one in files).unique("file").collect()
    by_file = lines.tally("file").join(batches, "file")
    return by_file.group_by("batch", "reason").agg(pl.sum("lines"))
