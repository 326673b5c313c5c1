"""What the daily totals are made from. The store provides it, and stands above the totals."""

from collections.abc import Sequence
from typing import Protocol

import polars as pl

from mining.sessions.hosts import Hosts
from mining.sessions.model import Sessions
from mining.sessions.rules import Rules


class Days(Protocol):
    """The visits that began on some days, and the lines of those days.

    A visit's lines all come with it, so some are of the day after. A total must give the same
    sums however the days are packed.
    """

    rules: Rules
    hosts: Hosts

    @property
    def sessions(self) -> Sessions: ...

    def lines(self, columns: Sequence[str], where: pl.Expr | None = None) -> pl.DataFrame:
        """In order of time, with any columns of `mining.store.requests.SCHEMA`."""

    def having(self, column: str, pattern: str) -> pl.Expr:
        """For `where`: whether a stored text matches, which is tried once for each distinct one."""

    def in_stays(self, stays: pl.Series) -> pl.Expr:
        """For `where`: whether a line's `stay` is one of these."""

    def sums(
        self, keys: Sequence[str | pl.Expr], where: pl.Expr, **summed: pl.Expr
    ) -> pl.DataFrame:
        """By the keys: how many `requests`, their `first` and `last` time, and the sums.

        A key that is an expression gives truths or small whole numbers.
        """
