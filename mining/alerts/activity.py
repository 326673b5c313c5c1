"""What happened in each minute, and what is usual for that time of the week."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import median_low
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from mining.health.totals import BY_PERSON

HOUR, DAY = 60, 24 * 60
"""All times here are in minutes since 1970."""
HISTORY_DAYS = 28
FEWEST_DAYS = 2
SHORTEST_NIGHT = 4 * HOUR

SERVER_FAILS = pl.col("status").fill_null(200) >= 500


def goal_series(name: str) -> str:
    return f"goal:{name}"


def count_minutes(requests: pl.LazyFrame, starts: Mapping[str, pl.Series]) -> pl.DataFrame:
    """The `count` of each `series` in each `minute`, from `store.requests` and visits' `starts`.

    `logged` is 1 if the minute has any line. `people` are the visits that began, also those that
    saw only an error, and `failed` those that met their first server error.
    """
    time = pl.col("time")
    lines = requests.select("time", "stay", "fate", "by_robot", "status").collect()
    of_people = lines.lazy().filter(BY_PERSON).drop_nulls("stay")
    times = {
        "logged": lines.lazy().select((time // 60).unique() * 60),
        "people": of_people.group_by("stay").agg(time.min()),
        "failed": of_people.filter(SERVER_FAILS).group_by("stay").agg(time.min()),
    } | {name: pl.LazyFrame({"time": one}) for name, one in starts.items()}
    return pl.concat(
        rows.group_by(minute=time.cast(pl.Int64) // 60).agg(series=pl.lit(name), count=pl.len())
        for name, rows in times.items()
    ).collect()


class Activity:
    """Sums over any span of minutes, each in logarithmic time."""

    def __init__(self, counts: pl.DataFrame, zone: ZoneInfo, goals: Iterable[str] = ()) -> None:
        self.zone, self.goals = zone, list(goals)
        self._series = {
            name: (rows["minute"].to_numpy(), np.append(0, rows["count"].cum_sum().cast(pl.Int64)))
            for (name,), rows in counts.sort("minute").partition_by("series", as_dict=True).items()
        }

    def minutes(self, series: str, start: int, end: int) -> np.ndarray:
        """Those in which it happened."""
        if series not in self._series:
            return np.array([], int)
        minutes, _ = self._series[series]
        return minutes[minutes.searchsorted(start) : minutes.searchsorted(end)]

    def count(self, series: str, start: int, end: int) -> int:
        if series not in self._series:
            return 0
        minutes, sums = self._series[series]
        return int(sums[minutes.searchsorted(end)] - sums[minutes.searchsorted(start)])

    def logged_until(self, now: int) -> int | None:
        """The minute after the latest line. A line from the future does not count."""
        logged = self.minutes("logged", 0, now + 1)
        return int(logged[-1]) + 1 if len(logged) else None

    def usual(self, series: str, start: int, end: int) -> int:
        """The count at the same hours of earlier days like this one.

        Medians, so that neither a rush nor an outage counts. Where the same weekday is quieter
        than the working days or the weekend as a whole, it decides. In a log's first week, the
        quietest hours of the day before stand in for days that have not been seen.
        """
        first, length = self.minutes("logged", 0, end)[:1], end - start
        if not len(first):
            return 0
        weekdays = [_local(minute, self.zone).weekday() for minute in (start, end - 1)]
        counts = {
            ago: self.count(series, then, then + length)
            for ago, then in _same_time_before(start, self.zone).items()
            if then >= first[0]
            and ago * DAY >= length
            and all(_is_weekend(day - ago) == _is_weekend(day) for day in weekdays)
        }
        alike = median_low(counts.values()) if len(counts) >= FEWEST_DAYS else 0
        if same_weekday := [count for ago, count in counts.items() if ago % 7 == 0]:
            return min(alike, median_low(same_weekday))
        return max(alike, self._quietest(series, start, length))

    def _quietest(self, series: str, before: int, length: int) -> int:
        """The count in the quietest span of that length, in the day before."""
        if length > SHORTEST_NIGHT:
            return 0
        starts = range(before - length, before - length - DAY, -30)
        return min(self.count(series, start, start + length) for start in starts)

    def lulls(self, end: int) -> np.ndarray:
        """Of each earlier silence, how many of its minutes have a line on an average day."""
        logged = self.minutes("logged", end - HISTORY_DAYS * DAY, end)
        days = (logged[-1] - logged[0]) // DAY + 1
        until = np.append(0, np.bincount(logged % DAY, minlength=DAY).cumsum()) / days

        def expected(minutes: np.ndarray) -> np.ndarray:
            return minutes // DAY * until[-1] + until[minutes % DAY]

        return np.sort(expected(logged[1:]) - expected(logged[:-1] + 1))


def _is_weekend(weekday: int) -> bool:
    return weekday % 7 >= 5


def _local(minute: int, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(minute * 60, zone)


@lru_cache(64)
def _same_time_before(minute: int, zone: ZoneInfo) -> dict[int, int]:
    """By the clock on the wall, which summer time moves."""
    local = _local(minute, zone)
    days = range(1, HISTORY_DAYS + 1)
    return {ago: int((local - timedelta(ago)).timestamp()) // 60 for ago in days}
