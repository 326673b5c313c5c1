"""The total `failed_visits`: who met each error, and on which page they were."""

from __future__ import annotations

import polars as pl

from mining.health.totals import BY_PERSON, with_targets
from mining.sessions.days import Days
from mining.sessions.reasons import Reason

_WHO = ["stay", "session", "visitor", "client", "agent"]


def failed_visits(days: Days) -> pl.DataFrame:
    """A row for each of the `visits` that the total `errors` counts.

    `referrer_page` is on the site, and `source` is another's host. A probe may name any referrer,
    so `opened` says whether the visit had seen that page. `previous` is the page that it saw last.
    """
    what = ["day", "time", "target", "named_target", "status", "referrer_page", "source"]
    lines = days.lines([*what, *_WHO], where=(pl.col("status") >= 400) & BY_PERSON)
    lines = lines.drop_nulls("stay").with_columns(
        tagged=pl.col("target").str.contains("[?&](?:utm_|gclid|fbclid|mc_cid)")
    )
    lines = with_targets(lines.drop("target"))
    lines = lines.unique(["stay", "target", "status"], keep="first", maintain_order=True)
    concerned = days.in_stays(lines["stay"])
    is_view = pl.col("fate") == Reason.PAGEVIEW.value
    views = days.lines(["stay", "time", "page"], where=concerned & is_view)
    seen = views.group_by("stay", referrer_page="page").agg(seen=pl.min("time"))
    # For an empty `src`, old versions of Internet Explorer ask for the page's folder.
    is_its_folder = pl.col("referrer_page").str.starts_with(
        pl.col("target").str.strip_suffix("/") + "/"
    )
    unprompted = (is_its_folder & pl.col("agent").str.contains(r"MSIE [5-8]\.")).fill_null(False)
    return (
        lines.join_asof(views, on="time", by="stay", check_sortedness=False)
        .join(seen, ["stay", "referrer_page"], "left")
        .with_columns(opened=(pl.col("seen") <= pl.col("time")).fill_null(False) & ~unprompted)
        .rename({"page": "previous"})
        .drop("seen")
    )
