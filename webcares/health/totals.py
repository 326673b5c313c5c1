"""The totals of `mining.health.totals` for a selection, and the lines that they count."""

from collections.abc import Sequence
from typing import Any, cast

import polars as pl

from mining.health.totals import TOTALS
from mining.health.trends import Span
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.logs.rules import rules_of
from webcares.visits.days import logged_days
from webcares.visits.overview import visit_column
from webcares.visits.selection import Selection


class SelectedLines:
    """Stands in for the `Days` of a pack. With a segment, it has only those visits' lines."""

    def __init__(self, selection: Selection) -> None:
        site = selection.site
        self.rules, self.hosts = rules_of(site), stored.dataset(site).hosts
        self._lines = stored.requests(site, selection.start, selection.end)
        if selection.segment:
            visits = visit_column(selection, "id")
            self._lines = self._lines.filter(pl.col("session").is_in(visits.implode()))

    def lines(self, columns: Sequence[str], where: pl.Expr) -> pl.DataFrame:
        rows = self._lines.filter(where).select(list({*columns, "time"}))
        return rows.collect(engine="streaming").sort("time", maintain_order=True).select(columns)

    def in_stays(self, stays: pl.Series) -> pl.Expr:
        return pl.col("stay").is_in(stays.unique().implode())

    def sums(
        self, keys: Sequence[str | pl.Expr], where: pl.Expr, **summed: pl.Expr
    ) -> pl.DataFrame:
        sums = {name: values.sum() for name, values in summed.items()}
        times = {"first": pl.min("time"), "last": pl.max("time")}
        groups = self._lines.filter(where).group_by(keys)
        return groups.agg(**sums, requests=pl.len(), **times).collect(engine="streaming")


def total(selection: Selection, name: str) -> pl.LazyFrame:
    if selection.segment:
        return _of_segment(selection, name).lazy()
    return stored.totals(selection.site, name, selection.first, selection.last)


@cached("Reading the segment's requests")
def _of_segment(selection: Selection, name: str, work: Work | None = None) -> pl.DataFrame:
    return TOTALS[name](cast(Any, SelectedLines(selection)))


def span_of(selection: Selection) -> Span | None:
    """The selected days that lie within the logs."""
    if not (logged := logged_days(selection.site)):
        return None
    first = max(logged.first, selection.first or logged.first)
    last = min(logged.last, selection.last or logged.last)
    return (first, last) if first <= last else None


def with_times(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Turns seconds since 1970 into times."""
    return rows.with_columns(pl.from_epoch(name).dt.replace_time_zone("UTC") for name in names)
