"""A selection's figures beside those of the period before."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

import polars as pl

from mining.errors import InputError
from webcares.visits.days import Days, logged_days
from webcares.visits.overview import UNSEEN_SHARE, totals, unseen
from webcares.visits.selection import RARE_PAGE, Selection

# The names that stand in for those that too few visitors share.
_WITHHELD = rf"{RARE_PAGE}|^\(other(?: \w+)?\)$"


@dataclass(frozen=True)
class Before:
    days: Days
    selection: Selection
    is_fair: bool
    """Whether the logs cover both periods. If they don't, no change is worked out."""
    logged_until: datetime | None
    """Where the logs end, if that is well within the last of the chosen days."""

    def change(self, now: float | None, then: float | None) -> float | None:
        return now / then - 1 if self.is_fair and then and now is not None else None


def before_of(selection: Selection) -> Before | None:
    """None where the logs know nothing of the period before."""
    logged = logged_days(selection.site)
    if logged is None or selection.first is None:
        return None
    days = Days(selection.first, min(selection.last or logged.last, logged.last))
    if days.length < 1:
        return None
    now, then = (
        replace(selection, first=one.first, last=one.last) for one in (days, days.before())
    )
    if _unseen_share(then) >= 1:
        return None
    try:
        totals(then)
    except InputError:  # too few visitors for a viewer
        return None
    is_fair = max(map(_unseen_share, (now, then))) < UNSEEN_SHARE
    end = datetime.fromtimestamp(unseen(now)[-1][0], selection.site.zone)
    is_unfinished = end.date() == days.last and end.hour < 24 * (1 - UNSEEN_SHARE)
    return Before(days.before(), then, is_fair, end if is_unfinished else None)


def _unseen_share(selection: Selection) -> float:
    start, end = selection.start, selection.end
    assert start is not None and end is not None
    seconds = sum(max(min(until, end) - max(since, start), 0) for since, until in unseen(selection))
    return seconds / (end - start)


def compared(
    selection: Selection,
    rows_of: Callable[[Selection], pl.DataFrame],
    measure: str = "sessions",
) -> pl.DataFrame:
    """The rows, whose first column names them, with their `measure` `before` and its `change`."""
    rows, before = rows_of(selection), before_of(selection)
    if before is None:
        return rows
    key = rows.columns[0]
    earlier = rows_of(before.selection).select(key, before=measure)
    rows = rows.join(earlier, key, "left", maintain_order="left")
    then = pl.col("before")
    # A name that is missing from a viewer's rows may only have been too rare.
    known = (
        then.fill_null(0)
        if selection.names_all
        else pl.when(~pl.col(key).str.contains(_WITHHELD)).then(then)
    )
    rows = rows.with_columns(
        before=known, before_from=before.days.first, before_to=before.days.last
    )
    change = pl.when(then > 0).then(pl.col(measure) / then - 1)
    return rows.with_columns(change=change) if before.is_fair else rows


def is_withheld(name: str) -> bool:
    return bool(re.search(_WITHHELD, name))
