"""All that adds up over days. Each total is worked out once for a pack, when that is derived."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import polars as pl

from mining.health.failed_visits import failed_visits
from mining.health.totals import TOTALS as HEALTH
from mining.sessions.days import Days
from mining.sessions.model import Sessions
from mining.store.requests import JudgedLines
from mining.store.visits import Visits, as_sessions
from mining.traffic.totals import TOTALS as TRAFFIC


class PackDays:
    """The `Days` of one pack."""

    def __init__(self, lines: JudgedLines, visits: Visits) -> None:
        self.rules, self.hosts = lines.classified.rules, lines.classified.hosts
        self._lines, self._visits = lines.counted(), visits

    @cached_property
    def sessions(self) -> Sessions:
        return as_sessions([self._visits])

    def lines(self, columns: Sequence[str], where: pl.Expr | None = None) -> pl.DataFrame:
        return self._lines.table(columns, where)

    def having(self, column: str, pattern: str) -> pl.Expr:
        requests = self._lines.requests
        matches = requests.words[column].str.contains(pattern).fill_null(False)
        return pl.lit(pl.Series(matches.to_numpy().take(requests[column])))

    def in_stays(self, stays: pl.Series) -> pl.Expr:
        chosen = self._lines.stays["stay"].is_in(stays.unique().implode()).fill_null(False)
        return pl.lit(pl.Series(chosen.to_numpy().take(self._lines.stay)))

    def sums(
        self, keys: Sequence[str | pl.Expr], where: pl.Expr, **summed: pl.Expr
    ) -> pl.DataFrame:
        return self._lines.sums(keys, where, summed)


TOTALS: dict[str, Callable[[Days], pl.DataFrame]] = {
    **TRAFFIC,
    **HEALTH,
    "failed_visits": failed_visits,
}
