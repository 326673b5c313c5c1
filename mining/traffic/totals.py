"""What adds up, day by day: the tables of the Overview and of Traffic are sums of these."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from mining.columns import distinct_counts
from mining.sessions.days import Days
from mining.sessions.groups import Groups, numbers_of
from mining.sessions.model import Sessions
from mining.traffic.counts import TRAITS, visit_rows
from mining.traffic.events import events

SUMS = {
    "sessions": pl.len().cast(pl.Int64),
    "pageviews": pl.col("length").sum(),
    "bounces": (pl.col("length") == 1).sum().cast(pl.Int64),
    "seconds": (pl.col("end") - pl.col("start")).sum(),
}


def traffic(sessions: Sessions) -> pl.DataFrame:
    """`referred` is whether the log shows that any visit followed a link."""
    assert sessions.referrers is not None
    linked = np.zeros(len(sessions), bool)
    linked[sessions.owners[sessions.referrers >= 0]] = True
    rows = visit_rows(sessions).with_columns(referred=pl.col("source").is_not_null() | linked)
    return rows.group_by("day").agg(pl.col("referred").any(), **SUMS)


def visitors(sessions: Sessions) -> pl.DataFrame:
    """Each day's distinct visitors, in order of the days."""
    return visit_rows(sessions).select("day", "visitor").unique(maintain_order=True)


def entries(sessions: Sessions) -> pl.DataFrame:
    pages = sessions.pages.cast(pl.String).gather(sessions.clicks[sessions.offsets[:-1]])
    return visit_rows(sessions).select("day", "id", page=pages)


def traits(sessions: Sessions, names: tuple[str, ...] = tuple(TRAITS)) -> pl.DataFrame:
    """For each `trait` and each `value` of it, such as the country DE."""
    rows = visit_rows(sessions)
    day, length = rows["day"], sessions.lengths
    seconds = (rows["end"] - rows["start"]).to_numpy()

    def counted(name: str) -> pl.DataFrame:
        values = rows.select(TRAITS[name]).to_series()
        groups = Groups(numbers_of(day), numbers_of(values))
        return pl.DataFrame(
            {
                "day": day[groups.rows],
                "value": values[groups.rows].cast(pl.String),
                "sessions": groups.sizes,
                "pageviews": groups.sum(length),
                "bounces": groups.sum(length == 1),
                "seconds": groups.sum(seconds),
            }
        ).with_columns(trait=pl.lit(name))

    return pl.concat(map(counted, names)).drop_nulls("value")


def pages(sessions: Sessions) -> pl.DataFrame:
    """`seconds` is the time until the next page, so the `exits` have none."""
    assert sessions.times is not None
    is_entry, is_exit = np.zeros((2, len(sessions.clicks)), bool)
    is_entry[sessions.offsets[:-1]] = is_exit[sessions.offsets[1:] - 1] = True
    days = visit_rows(sessions)["day"]
    groups = Groups(numbers_of(days).take(sessions.owners), sessions.clicks)
    return pl.DataFrame(
        {
            "day": days.gather(sessions.owners[groups.rows]),
            "page": sessions.pages.cast(pl.String).gather(sessions.clicks[groups.rows]),
            "sessions": distinct_counts(groups.of_rows, sessions.owners, len(groups.rows)),
            "entries": groups.sum(is_entry),
            "bounces": groups.sum(is_entry & is_exit),
            "exits": groups.sum(is_exit),
            "seconds": groups.sum(np.diff(sessions.times, append=0) * ~is_exit),
            "pageviews": groups.sizes,
        }
    )


def _of_days(total: Callable[[Sessions], pl.DataFrame]) -> Callable[[Days], pl.DataFrame]:
    return lambda days: total(days.sessions)


OF_VISITS: dict[str, Callable[..., pl.DataFrame]] = {
    total.__name__: total for total in (traffic, visitors, entries, traits, pages)
}
"""These need no lines, so they can be made of any choice of visits too."""
TOTALS = {name: _of_days(total) for name, total in OF_VISITS.items()} | {"events": events}
