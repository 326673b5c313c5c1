"""Two ranges of days compared, like weekday with like."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining import relations
from mining.errors import InputError
from mining.journeys.contrasts import contrast
from mining.journeys.steps import first_clicks
from mining.patterns import count
from mining.sessions.model import Sessions
from mining.significance import LEVEL, corrected, ratio, two_proportions
from mining.tracking.periods import Periods, starts_of
from mining.work import Work

Named = list[tuple[str, list[str]]]

TOP_PAIRS = 500


@dataclass(frozen=True, eq=False)
class Alignment:
    """Pairs of days, by their numbers in `days`: one of the earlier range, one of the later."""

    days: Periods
    pairs: NDArray[np.int64]
    exact: bool
    """False if the ranges share no weekday, so that working days were paired with working days."""

    def sides(self, sessions: Sessions) -> NDArray[np.int64]:
        """For each session 0 (earlier), 1 (later), or -1 if its day is not compared."""
        side = np.full(len(self.days) + 1, -1)
        side[self.pairs] = [0, 1]
        return side[self.days.numbers(starts_of(sessions))]

    def daily(self, totals: pl.DataFrame) -> pl.DataFrame:
        """Each pair of days with its visits. `totals` have each `day`'s `sessions`."""
        visits = dict(totals.select("day", "sessions").iter_rows())
        old, new = ([self.days.spans[number].first for number in side] for side in self.pairs.T)
        old_count, new_count = ([visits.get(day, 0) for day in side] for side in (old, new))
        return pl.DataFrame(
            {"old_day": old, "day": new, "old_count": old_count, "count": new_count}
        )


def align(days: Periods, old: tuple[date, date], new: tuple[date, date]) -> Alignment:
    """The first Monday of one range goes with the first Monday of the other, and so on.

    Days that the logs don't cover in full are left out, and so are those without a partner.
    """
    for first, last in (old, new):
        if first > last:
            raise InputError(f"The range from {first} to {last} ends before it begins.")
    if old[0] <= new[1] and new[0] <= old[1]:
        raise InputError("The two ranges overlap. Give each its own days.")
    dates = np.array([span.first for span in days.spans], "datetime64[D]")
    weekdays = np.array([span.first.weekday() for span in days.spans], int)
    inside = [
        days.whole & (dates >= np.datetime64(a)) & (dates <= np.datetime64(b))
        for a, b in (old, new)
    ]
    for (first, last), chosen in zip((old, new), inside, strict=True):
        if not chosen.any():
            raise InputError(f"The logs cover no whole day from {first} to {last}.")
    for exact, strata in ((True, weekdays), (False, weekdays // 5)):
        pairs = [
            pair
            for stratum in np.unique(strata)
            for pair in zip(
                *(np.flatnonzero(side & (strata == stratum)) for side in inside), strict=False
            )
        ]
        if pairs:
            return Alignment(days, np.array(sorted(pairs, key=lambda pair: pair[1])), exact)
    raise InputError("One range has only working days, and the other only a weekend. Widen them.")


def _tested(
    items: pl.DataFrame, counts: NDArray[np.int64], sizes: NDArray[np.int64]
) -> pl.DataFrame:
    """The items with both ranges' counts and shares, significant and large differences first."""
    (old, new), (old_size, new_size) = counts.T, sizes
    p = corrected(two_proportions(old, old_size, new, new_size))
    return items.with_columns(
        old_count=old,
        count=new,
        old_share=old / old_size,
        share=new / new_size,
        difference=new / new_size - old / old_size,
        change=pl.Series(ratio(new / new_size, old / old_size) - 1, nan_to_null=True),
        p=p,
        significant=p <= LEVEL,
    ).sort("significant", pl.col("difference").abs(), descending=True, maintain_order=True)


def _sizes(sides: NDArray[np.int64]) -> NDArray[np.int64]:
    return _checked(np.bincount(sides[sides >= 0], minlength=2))


def _checked(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    if not sizes.all():
        raise InputError("One of the two ranges has no visits of this kind to compare.")
    return sizes


def compare_pages(totals: pl.LazyFrame, daily: pl.DataFrame) -> pl.DataFrame:
    """Each page's share of all visits in both ranges, from its `sessions` on each `day`.

    `daily` is that of an `Alignment`.
    """
    sizes = _checked(daily.select("old_count", "count").sum().to_numpy()[0])
    old, new = (pl.col("day").is_in(daily[side].implode()) for side in ("old_day", "day"))
    visits = pl.col("sessions").cast(pl.Int64)
    rows = totals.filter(old | new).select("page", old=visits * old, new=visits * new)
    pages = rows.group_by("page").sum().sort("page").collect()
    return _tested(pages.select("page"), pages.select("old", "new").to_numpy(), sizes)


def compare_patterns(
    sessions: Sessions, alignment: Alignment, kind: str, work: Work | None = None
) -> pl.DataFrame:
    """Each range's most frequent closed patterns, counted in both. Costs two calls of `mine`."""
    sides = alignment.sides(sessions.for_mining())
    sizes = _sizes(sides)
    found = contrast(sessions, sides, kind=kind, work=work).filter(pl.col("pages").list.len() > 1)
    counts = found.select("count_one", "count_other").to_numpy()
    return _tested(found.select(pl.col("^(pages|depths)$")), counts, sizes)


def compare_pairs(
    sessions: Sessions, alignment: Alignment, pairs: list[relations.Pairs]
) -> pl.DataFrame:
    """The most frequent of both ranges' `pairs`, with their visits and weights in each."""
    ends = ["trigger", "target"]
    tables = [side.to_polars() for side in pairs]
    tops = (table.sort(-pl.col("sessions"), *ends).head(TOP_PAIRS) for table in tables)
    items = pl.concat(tops).select(ends).unique(maintain_order=True)
    for table, name in zip(tables, ("old_weight", "weight"), strict=True):
        items = items.join(
            table.select(*ends, pl.col("weight").alias(name)), ends, "left", maintain_order="left"
        )
    sides = alignment.sides(sessions.for_mining())
    wanted = items.select(pages=pl.concat_list(ends))
    counts = count(sessions, "sequences", wanted, groups=sides, n_groups=2)
    return _tested(items, counts, _sizes(sides))


def compare_clusters(
    sessions: Sessions, alignment: Alignment, old: Named, new: Named
) -> pl.DataFrame:
    """Each later cluster against the earlier one most like it, then the earlier ones left over.

    Clusters are names with their pages. Shares are of the visits that touch a cluster's pages.
    """

    # A page that is too rare in one range has not changed its cluster.
    earlier, later = ({page for _, pages in side for page in pages} for side in (old, new))
    olds = [set(pages) & later for _, pages in old]
    rows: list[tuple[Any, ...]] = []
    matched = set()
    for name, pages in new:
        now = set(pages) & earlier
        overlaps = [len(now & one) / max(len(now | one), 1) for one in olds]
        if any(overlaps):
            matched.add(best := int(np.argmax(overlaps)))
            moves = sorted(now - olds[best]), sorted(olds[best] - now)
            rows.append((name, old[best][0], pages, overlaps[best], *moves))
        else:
            rows.append((name, None, pages, 0, pages, []))
    rows += [
        (None, was, pages, 0, [], pages) for n, (was, pages) in enumerate(old) if n not in matched
    ]
    texts = pl.List(pl.String)
    schema: dict[str, Any] = {
        "name": pl.String,
        "old_name": pl.String,
        "pages": texts,
        "overlap": pl.Float64,
    }
    items = pl.DataFrame(rows, schema | {"joined": texts, "left": texts}, orient="row")
    sides, counts = alignment.sides(sessions), np.zeros((len(items), 2), np.int64)
    for number, pages in enumerate(items["pages"].to_list()):
        touching = sides[sessions.owners[first_clicks(sessions, pages)]]
        counts[number] = np.bincount(touching[touching >= 0], minlength=2)
    return _tested(items, counts, _sizes(sides))
