"""Page pairs: how strongly one page, the trigger, leads to another, the target."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.columns import distinct_counts, paired
from mining.errors import InputError
from mining.patterns import interest, minimum_count
from mining.sessions import Sessions
from mining.work import Work, on_threads

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SESSION_BUDGET = 500_000
"""Pairs of clicks looked at in one session: all those of a session of 1,000 clicks."""
LEAST_REACH = 10
"""However long a session is, each click pairs with this many after it."""
MOST_PAIRS = 30_000_000
BLOCK = 500_000
_GRAIN = 2**32
"""Closeness is added up in whole parts of this, since a sum of floats depends on their order."""


class Measure(NamedTuple):
    name: str
    explanation: str
    formula: Callable[[Pairs], NDArray[np.float64]]


MEASURES = {
    "hr": Measure(
        "Heuristic importance",
        "Pages count for more the closer together, and the later in a visit, they come.",
        lambda pairs: pairs.column("closeness") / pairs.total,
    ),
    "hr-length": Measure(
        "Heuristic importance by length",
        "The same, against the length of the visits that hold the pair, however few they are.",
        lambda pairs: pairs.column("closeness") / (pairs.column("clicks") / 2),
    ),
    "sup": Measure(
        "Direct support",
        "The share of all visits that go straight from the first page to the second.",
        lambda pairs: pairs.column("adjacent") / pairs.total,
    ),
    "is": Measure(
        "Direct cosine",
        "Visits that go straight from one to the other, against the visits of both pages.",
        lambda pairs: (
            pairs.column("adjacent") / np.sqrt(pairs.visits("trigger") * pairs.visits("target"))
        ),
    ),
    "cs": Measure(
        "Direct confidence",
        "Of the visits to the first page, the share that go straight on to the second.",
        lambda pairs: pairs.column("adjacent") / pairs.visits("trigger"),
    ),
}
ALL_MEASURES: dict[str, Measure | interest.Measure] = {**MEASURES, **interest.MEASURES}


@dataclass(frozen=True, eq=False)
class Pairs:
    pages: pl.Series
    """Page names by id."""
    holders: NDArray[np.int64]
    """For each page, the sessions that hold it."""
    eligible: NDArray[np.bool_]
    """The pages that are in enough sessions to be paired."""
    total: int
    counts: pl.DataFrame
    """A row a pair, by `trigger` and `target` id. Over the `sessions` that hold it: how many have
    it `adjacent`, the sum of its `closeness`, and the sum of their `clicks`."""

    def __len__(self) -> int:
        return len(self.counts)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,} pairs in {self.total:,} sessions; see .to_polars()>"

    def column(self, name: str) -> NDArray[Any]:
        return self.counts[name].to_numpy()

    def visits(self, side: str) -> NDArray[np.int64]:
        return self.holders[self.column(side)]

    def among(self, pages: pl.Series | Sequence[Any]) -> Pairs:
        """Only the pairs of two of these pages."""
        inside = self.pages.is_in(pl.Series(pages, dtype=self.pages.dtype).implode()).to_numpy()
        counts = self.counts.filter(inside[self.column("trigger")] & inside[self.column("target")])
        return replace(self, eligible=self.eligible & inside, counts=counts)

    def weights(self, measure: str = "hr") -> NDArray[np.float64]:
        """A value for each row of `counts`; NaN where the measure is undefined."""
        if measure in MEASURES:
            return MEASURES[measure].formula(self)
        _check(measure, ALL_MEASURES)
        table = interest.Table(
            self.column("sessions"), self.visits("trigger"), self.visits("target"), self.total
        )
        with np.errstate(all="ignore"):
            values = interest.MEASURES[measure].formula(table)
        return np.where(np.isfinite(values), values, np.nan)

    def to_polars(self, measure: str = "hr") -> pl.DataFrame:
        """Strongest first. Pairs that one of the five `MEASURES` weighs at 0 are left out."""
        rows = self.counts.with_columns(weight=pl.Series(self.weights(measure), nan_to_null=True))
        if measure in MEASURES:
            rows = rows.filter(pl.col("weight") > 0)
        rows = rows.select("trigger", "target", "weight", "sessions", "adjacent")
        rows = rows.sort("weight", descending=True, nulls_last=True, maintain_order=True)
        return rows.with_columns(
            self.pages.gather(rows[side]).alias(side) for side in ("trigger", "target")
        )

    def graph(self, measure: str = "hr") -> tuple[NDArray[np.intp], csr_array]:
        """The ids of the pages that have a pair, and W = H + Hᵀ among them."""
        from scipy.sparse import csr_array

        _check(measure, MEASURES)
        size = len(self.pages)
        ends = (self.column("trigger"), self.column("target"))
        directed = csr_array((self.weights(measure), ends), shape=(size, size))
        both = directed + directed.T
        paired = np.diff(both.indptr) > 0
        ids = np.flatnonzero(paired)
        places = (np.cumsum(paired) - 1).astype(both.indices.dtype)
        starts = both.indptr[np.append(ids, size)]
        return ids, csr_array((both.data, places[both.indices], starts), shape=(len(ids),) * 2)


def _check(measure: str, known: Mapping[str, object]) -> None:
    if measure not in known:
        raise InputError(f"{measure!r} is not one of the measures {', '.join(known)}.")


def page_pairs(sessions: Sessions, *, min_share: float = 0, work: Work | None = None) -> Pairs:
    """Every two pages of which one comes before the other in a session (thesis §4.3).

    Pages in less than `min_share` of the sessions get no pairs, but keep their positions. The
    sessions counted are those of `for_mining`, without their outside sources.

    Time grows with the pairs of clicks within sessions, and memory with the distinct pairs. A
    session with more than `SESSION_BUDGET` of them pairs each click only with the next
    `SESSION_BUDGET` / length, at least `LEAST_REACH`, so no session costs quadratic time.

    >>> sessions = Sessions.from_lists(["abdac", "eaebcac", "babfaec", "afbacfc"])
    >>> trigger, target, weight, *_ = page_pairs(sessions).to_polars("hr").row(0)
    >>> trigger, target, round(weight, 6)
    ('a', 'c', 2.421133)
    """
    work = work or Work()
    counted = np.ones(len(sessions), bool)
    if sessions.complete and sessions.info is not None:
        counted = sessions.lengths + sessions.info["source"].is_not_null().to_numpy() > 1
    total, size = int(counted.sum()), len(sessions.pages)
    lone_clicks = sessions.clicks[sessions.offsets[:-1][~counted & (sessions.lengths == 1)]]
    holders = distinct_counts(sessions.clicks, sessions.owners, size)
    holders = holders - np.bincount(lone_clicks, minlength=size)
    eligible = holders >= (minimum_count(min_share, total) if min_share else 1)
    clicks = _Clicks.of(sessions, eligible)
    blocks = _blocks(clicks)
    parts, found = [], 0
    work.report(0, "Pairing pages")
    for part in on_threads(lambda block, _: _count(sessions, clicks, block), blocks, work):
        parts.append(part)
        work.report(len(parts) / len(blocks))
        if (found := found + len(part)) > MOST_PAIRS:
            raise InputError(
                f"These visits hold over {MOST_PAIRS:,} pairs of pages. "
                "Raise the least share of visits that a page needs, or choose fewer days."
            )
    return Pairs(sessions.pages, holders, eligible, total, pl.concat(parts, rechunk=True))


class _Clicks(NamedTuple):
    """Only those that can be in a pair: on a large site, most are on rare pages."""

    pages: NDArray[np.int32]
    owners: NDArray[np.int32]
    positions: NDArray[np.int32]
    """From 1, among all the clicks of the session."""
    by_page: NDArray[np.int32]
    """The clicks' indices, in the order of their pages."""
    previous: NDArray[np.int32]
    """The session's last click on the same page, or -1."""
    reach: NDArray[np.int32]
    """With how many of the following clicks a click is paired."""
    repeated: NDArray[np.bool_]

    @classmethod
    def of(cls, sessions: Sessions, eligible: NDArray[np.bool_]) -> _Clicks:
        kept = np.flatnonzero(eligible[sessions.clicks])
        kept = kept[np.bincount(sessions.owners[kept])[sessions.owners[kept]] > 1]
        pages, owners = sessions.clicks[kept], sessions.owners[kept]
        positions = (kept - sessions.offsets[owners] + 1).astype(np.int32)
        indices, lengths = np.arange(len(kept), dtype=np.int32), np.bincount(owners)
        by_page = (np.sort(paired(pages, indices)) & 0xFFFFFFFF).astype(np.int32)
        again = (np.diff(pages[by_page]) == 0) & (np.diff(owners[by_page]) == 0)
        earlier, later = by_page[:-1][again], by_page[1:][again]
        previous = np.full(len(pages), -1, np.int32)
        previous[later] = earlier
        repeated = previous >= 0
        repeated[earlier] = True
        # A later click on the same page is closer to all that follows, and takes over.
        stop = lengths.cumsum(dtype=np.int32)[owners]
        stop[earlier] = later
        reach = stop - indices - 1
        costly = (np.bincount(owners, reach) > SESSION_BUDGET)[owners]
        allowed = np.maximum(SESSION_BUDGET // lengths[owners[costly]], LEAST_REACH)
        reach[costly] = np.minimum(reach[costly], allowed)
        return cls(pages, owners, positions, by_page, previous, reach, repeated)


def _blocks(clicks: _Clicks) -> list[NDArray[np.int32]]:
    """Each holds all the clicks on some pages, so that its counts are final."""
    ends = np.bincount(clicks.pages).cumsum()[:-1]
    filled = np.bincount(clicks.pages, clicks.reach).cumsum()[:-1] // BLOCK
    return np.split(clicks.by_page, ends[np.diff(filled, prepend=0) > 0])


def _count(sessions: Sessions, clicks: _Clicks, triggers: NDArray[np.int32]) -> pl.DataFrame:
    reach = clicks.reach[triggers]
    first = np.repeat(triggers.astype(np.intp), reach)
    second = np.arange(len(first)) + np.repeat(triggers + 1 - (np.cumsum(reach) - reach), reach)
    # Of a target's clicks after the trigger, the first is the closest.
    wanted = clicks.previous[second] < first
    first, second = first[wanted], second[wanted]
    owners = clicks.owners[first]
    early, late = clicks.positions[first].astype(float), clicks.positions[second]
    size = max(len(sessions.pages), 1)
    rows = pl.DataFrame(
        {
            "pair": clicks.pages[first].astype(np.int64) * size + clicks.pages[second],
            "session": owners,
            "closeness": np.rint(np.sqrt(early * late) / (late - early + 1) * _GRAIN).astype(
                np.int64
            ),
            "adjacent": late - early == 1,
            "clicks": sessions.lengths[owners],
        }
    )
    # Only two pages that both recur can meet twice in a session.
    recurs = clicks.repeated[first] & clicks.repeated[second]
    once = rows.filter(recurs).group_by("pair", "session", maintain_order=True).max()
    counted = (
        pl.concat([rows.filter(~recurs), once])
        .group_by("pair")
        .agg(pl.col("adjacent", "closeness", "clicks").sum(), sessions=pl.len())
        .sort("pair")
    )
    return counted.select(
        (pl.col("pair") // size).cast(pl.Int32).alias("trigger"),
        (pl.col("pair") % size).cast(pl.Int32).alias("target"),
        pl.col("sessions", "adjacent").cast(pl.Int32),
        pl.col("closeness") / _GRAIN,
        "clicks",
    )
