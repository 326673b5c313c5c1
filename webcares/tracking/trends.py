"""A site's rises and falls, and how to say them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from mining.tracking import Trends, find_trends
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making
from webcares.visits.overview import unseen
from webcares.visits.selection import Selection


@cached("Looking for trends")
def trends(selection: Selection, work: Work | None = None) -> Trends:
    if not selection.names_all:  # The search goes by ids, so one serves for both.
        found = trends(selection.private, work=work)
        paths = selection.renamed(pl.col("pages", "also"))
        return replace(found, frame=found.frame.with_columns(paths))
    with making(Counts.ESTIMATED):
        sessions = selection.sessions()
    silent = unseen(selection) if len(sessions) else []
    found = find_trends(sessions, zone=selection.site.timezone, unseen=silent, work=work)
    scaled = found.frame.with_columns(pl.col("visits", "count") * selection.one_in)
    return replace(found, frame=scaled)


def sentence(row: dict[str, Any], name: Callable[[str], str] = str) -> str:
    """A row of `Trends.frame` in plain words. `name` gives a page's label."""
    verb, more = ("rose", "more") if row["direction"] == "rising" else ("fell", "fewer")
    began, until = row["began"], row["until"]
    if row["period"] == f"{began:%Y-%m}":
        when = f"in {began:%B %Y}"
    else:
        when = f"{'in the week of' if 'W' in row['period'] else 'on'} {began.day} {began:%B %Y}"
    ending = f" and lasting until {until.day} {until:%B %Y}" if until else ""
    return (
        f"{' → '.join(map(name, row['pages']))} {verb} from {share(row['before'])} to "
        f"{share(row['after'])} of visits, beginning {when}{ending}: "
        f"{row['visits']:,} {more} visits."
    )


def share(share: float) -> str:
    return f"{share * 100:.2g}%" if share < 0.1 else f"{share:.0%}"
