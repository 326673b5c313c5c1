"""Pages that people use and a search engine never fetches."""

from __future__ import annotations

import polars as pl

from mining.findings.model import LEAST_VISITORS, Cause, Finding
from mining.findings.timeline import Timeline

FEWEST_DAYS = 7
THOROUGH = 0.6
"""An engine that took less than this of a site's pages passes over any of them by chance."""
REPEATS = 3
MOST_NAMED = 50
PRIVATE = (
    r"(?i)(?:\b|_)(?:admin\w*|log-?(?:in|out)|sign-?(?:in|out|up)|register|password|accounts?|users?"
    r"|my|profile|dashboard|settings|edit|cart|basket|checkout|orders?|thanks?|search)(?:\b|_)"
)
IS_LANDED_ON = pl.col("entries") >= LEAST_VISITORS


def uncrawled(
    engine: str,
    taken: pl.DataFrame,
    missed: pl.Series,
    pages: pl.DataFrame,
    days: Timeline,
    *,
    offered: bool,
) -> list[Finding]:
    """`taken` has the engine's `requests` by `page`, and `pages` their `sessions` and `entries`.

    If a crawl has not shown the `missed` pages to be `offered` to engines, they may be for members
    only. Then it takes visits that landed on them.
    """
    page, used = pl.col("page"), pages.filter(pl.col("sessions") >= LEAST_VISITORS)
    lacking = pages.join(missed.to_frame("page"), "page", "right").fill_null(0)
    # Every engine fetches the home page. If the log does not show it, a cache has answered.
    lacking = lacking.filter(page != "/", ~page.str.contains(PRIVATE))
    if not offered:
        is_public = ~page.str.contains("?", literal=True) & IS_LANDED_ON
        lacking, taken = lacking.filter(is_public), taken.join(used, "page", "semi")
    is_thorough = (
        len(taken) >= THOROUGH * (len(taken) + len(lacking))
        and (taken.select(pl.median("requests")).item() or 0) >= REPEATS
    )
    if days.covered.sum() < FEWEST_DAYS or lacking.is_empty() or not is_thorough:
        return []
    lacking = lacking.sort("sessions", "page", descending=[True, False])
    facts = {"site_wide": True, "urls": len(lacking), "taken": len(taken)}
    names, busiest = tuple(lacking["page"].head(MOST_NAMED)), lacking["sessions"][0]
    weight = float(lacking["entries"].clip(1).sum())  # an engine might bring as many again
    return [Finding("uncrawled", names, busiest, weight, facts, cause=Cause("crawler", engine))]
