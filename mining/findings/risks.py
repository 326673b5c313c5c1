"""What the server answers without an error and should not: private files, and guessed passwords."""

from __future__ import annotations

import numpy as np
import polars as pl

from mining.findings.model import Finding
from mining.findings.timeline import Timeline
from mining.significance import Floats

PRIVATE_FILE = "(?i)" + "|".join(
    [
        r"/(?:\w+[._-])?(?:access|error|debug)[._-]log(?:[.-]\d+)?(?:\.gz)?$",
        r"/(?:backup|dump|database|db)[\d._-]*\.(?:sql|sqlite3?|zip|tar|tgz)(?:\.gz)?$",
    ]
)
LARGER_THAN_A_PAGE = 1_000_000
"""Many sites answer any address with a page. So many bytes are the file itself."""
LOGIN_FORM = (
    r"(?i)(?:\b|_)(?:log-?in|sign[_-]?in)(?:\.\w+)?/?(?:\?|$)"
    r"|/admin(?:istrator)?(?:/|/index\.php)?$"
)
MANY_GUESSES = 100
"""In a day. A monitor may log in as often, but does so evenly."""
UNEVEN, NEW_DAYS = 5, 3
BY_ROBOTS = 0.9
QUIET_DAYS, QUIET_GAPS = 7, 2
"""It is over after so many days, and so many times its longest pause."""

_KEYS, _SUMS = ["target", "day"], ["requests", "bytes", "robot_bytes"]
_target = pl.col("target")


def risks(served: pl.LazyFrame, days: Timeline) -> list[Finding]:
    """`served` is the total of that name. Time is linear in its rows."""
    # Files in one folder have one cause.
    downloads = _downloads(served).with_columns(folder=pl.col("target").str.extract("^(.*)/"))
    exposed = [_finding("exposed", rows, days) for rows in downloads.partition_by("folder")]
    attacked = [
        _finding("guessing", rows, days)
        for rows in _guesses(served).sort("target").partition_by("target")
        if not _is_even(days.counts(rows["day"], rows["requests"]))
    ]
    # One form has many addresses, and the advice is the same for all.
    attacked.sort(key=lambda one: (one.until is not None, -one.facts["requests"]))
    return exposed + attacked[:1]


def risky_days(served: pl.LazyFrame, kind: str, targets: tuple[str, ...]) -> pl.Series:
    """The days on which a file was given out, or passwords were guessed."""
    own = served.filter(pl.col("target").is_in(targets))
    return (_downloads(own) if kind == "exposed" else _guesses(own))["day"].unique()


def _daily(served: pl.DataFrame) -> pl.DataFrame:
    return served.group_by(_KEYS).agg(pl.col(_SUMS).cast(pl.Int64).sum())


def _downloads(served: pl.LazyFrame) -> pl.DataFrame:
    fetched = served.filter(sends=False, redirects=False)
    # Numbers are far quicker to test than names, so they go first.
    large = fetched.filter(pl.col("bytes") >= LARGER_THAN_A_PAGE).select("target").collect()
    files = large.unique().filter(_target.str.contains(PRIVATE_FILE))["target"].to_list()
    rows = _daily((fetched.filter(_target.is_in(files)) if files else fetched.clear()).collect())
    # Once a page stands in for the file, or the file has been emptied, the answers are small.
    size = pl.col("bytes") / pl.col("requests")
    last_large = pl.col("day").filter(size >= LARGER_THAN_A_PAGE).max().over("target")
    return rows.filter(pl.col("day") <= last_large)


def _guesses(served: pl.LazyFrame) -> pl.DataFrame:
    by_robots = pl.col("robot_bytes") > BY_ROBOTS * pl.col("bytes")
    sent = served.filter(sends=True, redirects=False).select(*_KEYS, *_SUMS).collect()
    rows = _daily(sent.filter(_target.str.contains(LOGIN_FORM)))
    return rows.filter(by_robots, pl.col("requests") >= MANY_GUESSES)


def _is_even(counts: Floats) -> bool:
    since = counts[np.flatnonzero(counts)[0] :]
    is_new = len(since) < min(NEW_DAYS, len(counts))
    return bool(not is_new and since.max() < UNEVEN * np.median(since))


def _finding(kind: str, rows: pl.DataFrame, days: Timeline) -> Finding:
    targets = tuple(rows["target"].unique().sort())
    counts = days.counts(rows["day"], rows["requests"])
    active = np.flatnonzero(counts)
    longest_pause = np.diff(active).max(initial=0)
    is_quiet = len(days) - 1 - active[-1] > max(QUIET_DAYS, QUIET_GAPS * longest_pause)
    # That nobody has asked again for a rarely wanted file does not show that it is gone.
    is_over = is_quiet and (kind == "guessing" or len(active) >= QUIET_DAYS)
    facts = {"requests": int(counts.sum()), "bytes": rows["bytes"].sum(), "days": len(active)}
    facts |= {"urls": len(targets)}
    since, until = days.day(active[0]), days.day(active[-1]) if is_over else None
    # No visit meets it, and every visitor's data is at stake.
    at_stake = float(days.visits[active[0] : active[-1] + 1 if is_over else None].sum())
    return Finding(kind, targets, 0, at_stake, facts, since=since, until=until)
