"""The site's links beside the steps that visitors take.

Of too many visits, these are judged in the sample, and its counts then go through `scaled_up`.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.columns import distinct_counts
from mining.journeys.steps import links_taken
from mining.relations import MIN_SHARE
from mining.sessions import Sessions
from mining.work import Work
from webcares.clusters.grouping import pairs_of, searched
from webcares.jobs.cache import cached
from webcares.structure.links import ENDS, Links, links_of
from webcares.visits.naming import pages_named
from webcares.visits.overview import page_counts
from webcares.visits.selection import Selection

UNUSED_BELOW = 0.001
"""A link counts as unused if less than this share of its page's visits follow it."""
IS_FOLLOWED = (pl.col("followed") > 0) & (pl.col("followed") >= UNUSED_BELOW * pl.col("visits"))
LEAST_TOGETHER = 2
MOST_EXPORTED_PAIRS = 100_000

RELATIONS = {
    "used": "Linked and walked",
    "unlinked": "Used together, not linked",
    "unused": "Linked, not walked",
    "unknown": "Used together, links unknown",
    "direct": "Often in one step",
    "indirect": "Mostly by way of other pages",
}


def _opened_from(sessions: Sessions) -> NDArray[np.int32]:
    """For each click, its referrer or -1; the page before it, where the log has no referrers."""
    if sessions.referrers is not None and (sessions.referrers >= 0).any():
        return sessions.referrers
    before = np.roll(sessions.clicks, 1)
    before[sessions.offsets[:-1]] = -1
    return before


@cached("Following links")
def steps(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """`followed` is the number of visits in which `target` was opened from `source`."""
    sessions = searched(selection)
    source, target = pl.col("source"), pl.col("target")
    counted = links_taken(sessions, _opened_from(sessions)).filter(source >= 0, source != target)
    names = sessions.pages.cast(pl.String)
    return counted.with_columns(names.gather(counted[end]).alias(end) for end in ENDS)


@cached("Following links")
def visits_of_sources(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """Each `source` page's `visits`, among those in which `steps` are counted."""
    if selection.one_in == 1:
        return page_counts(selection).select(source="page", visits="sessions")
    sample = searched(selection)
    visits = distinct_counts(sample.clicks, sample.owners, len(sample.pages))
    return pl.DataFrame({"source": sample.pages.cast(pl.String), "visits": visits})


def scaled_up(selection: Selection, rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """The sample's counts of what followed each `source`, as that share of all its visits."""
    if selection.one_in == 1:
        return rows
    counts = rows.select("source")
    for table in (visits_of_sources(selection), page_counts(selection).rename({"page": "source"})):
        counts = counts.join(table, "source", "left", maintain_order="left")
    in_sample, in_all = counts["visits"].replace(0, None), counts["sessions"].fill_null(0)
    factor = (in_all / in_sample).fill_null(selection.one_in)
    rows = rows.with_columns((rows[name] * factor).round().cast(pl.Int64) for name in columns)
    return rows.with_columns(visits=in_all) if "visits" in rows else rows


@cached("Finding the visits", on_disk=False)
def visits_following(selection: Selection, source: str, target: str) -> Sessions:
    def following(run: Selection) -> Sessions:
        sessions = run.sessions()
        taken = _opened_from(sessions) == sessions.page_id(source)
        taken &= sessions.clicks == sessions.page_id(target)
        return sessions.take(np.bincount(sessions.owners[taken], minlength=len(sessions)) > 0)

    return selection.gathered(following).noted()


def related(selection: Selection, links: Links, rows: pl.DataFrame) -> pl.DataFrame:
    """To rows of `source`, `target` and `sessions`, adds `followed`, `menu` and `relation`."""
    visits = visits_of_sources(selection)
    for other in (steps(selection), links.frame.select(*ENDS, "menu")):
        for end in ENDS if len(rows) < len(other) else ():  # far quicker than joining them all
            other = other.filter(pl.col(end).is_in(rows[end].unique().implode()))
        rows = rows.join(other, ENDS, "left", maintain_order="left")
    rows = rows.join(visits, "source", "left", maintain_order="left")
    rows = rows.with_columns(pl.col("sessions", "followed", "visits").fill_null(0))
    followed, linked = pl.col("followed"), pl.col("menu").is_not_null()
    cases = {
        "used": linked & IS_FOLLOWED,
        "unused": linked,
        "unlinked": pl.col("source").is_in(links.known.implode()),
        "unknown": pl.lit(True),
    }
    if links.origin == "referrers":  # A referrer shows a link only by its use.
        cases = cases | {"used": linked}
    elif links.origin == "none":
        cases = {"direct": 4 * followed >= pl.col("sessions"), "indirect": pl.lit(True)}
    relation = pl.coalesce(pl.when(case).then(pl.lit(name)) for name, case in cases.items())
    return rows.with_columns(relation=relation).drop("visits")


@cached("Comparing links and visits")
def ranked_pairs(
    selection: Selection, measure: str, min_visits: int, min_share: float, work: Work | None = None
) -> pl.DataFrame:
    rows = pairs_of(selection, min_share, work=work).to_polars(measure)
    rows = rows.filter(pl.col("sessions") * selection.one_in >= min_visits)
    rows = related(selection, links_of(selection), rows.rename({"trigger": "source"}))
    rows = scaled_up(selection, rows, "sessions", "adjacent", "followed")
    return rows.filter(pl.col("sessions") >= min_visits).rename({"source": "trigger"}).drop("menu")


def matching_pairs(
    selection: Selection, holding: str, relation: str, **pairing: Any
) -> pl.DataFrame:
    """The `ranked_pairs` that hold a page and have a relation, where these are given."""
    rows = ranked_pairs(selection, **pairing)
    if holding:
        pages = pages_named(selection, holding)
        rows = rows.filter(pl.any_horizontal(pl.col("trigger", "target").is_in(pages)))
    return rows.filter(relation=relation) if relation else rows


@cached("Comparing links and visits")
def edges(
    selection: Selection, min_share: float = MIN_SHARE, work: Work | None = None
) -> pl.DataFrame:
    """Every link, and the strongest pairs that have none, with their `hr` as `weight`."""
    links = links_of(selection)
    pairs = pairs_of(selection, min_share, work=work).to_polars().rename({"trigger": "source"})
    pairs = pairs.drop("adjacent")
    linked = links.frame.select(ENDS).join(pairs, ENDS, "left")
    others = pairs.filter(pl.col("sessions") >= LEAST_TOGETHER)
    others = others.join(linked, ENDS, "anti", maintain_order="left").head(MOST_EXPORTED_PAIRS)
    rows = related(selection, links, pl.concat([linked, others]))
    rows = scaled_up(selection, rows, "sessions", "followed")
    # Pages that are too rare to be paired have no count, which is not a count of 0.
    rows = rows.with_columns(sessions=pl.when(pl.col("weight").is_not_null()).then("sessions"))
    return rows.sort("weight", *ENDS, descending=[True, False, False], nulls_last=True)


@cached("Comparing links and visits")
def around(selection: Selection, centre: str, work: Work | None = None) -> pl.DataFrame:
    """A row for each `page` that is linked or used with `centre`, on the `side` before or after.

    Unlike pairs, this takes time linear in the clicks, so that rare pages can be centres too.
    """
    sessions, links = searched(selection), links_of(selection)
    clicks = pl.DataFrame({"in": sessions.owners, "id": sessions.clicks}).with_row_index("at")
    at, own = pl.col("at"), pl.col("id").eq_missing(sessions.page_id(centre))
    spans = clicks.filter(own).group_by("in").agg(first=at.min(), last=at.max())
    clicks = clicks.filter(~own).join(spans, "in")
    sides = {
        "before": (at < pl.col("last"), "source", "target"),
        "after": (at > pl.col("first"), "target", "source"),
    }
    parts = []
    for side, (on_that_side, far, near) in sides.items():
        met = clicks.filter(on_that_side).group_by("id").agg(sessions=pl.col("in").n_unique())
        met = met.select("sessions", page=sessions.pages.cast(pl.String).gather(met["id"]))
        linked = links.frame.filter(pl.col(near) == centre).select(page=far)
        rows = met.join(linked, "page", "full", coalesce=True)
        rows = rows.with_columns(pl.col("page").alias(far), pl.lit(centre).alias(near))
        rows = rows.select("page", *ENDS, "sessions", side=pl.lit(side))
        parts.append(related(selection, links, rows))
    rows = pl.concat(parts).filter(
        pl.col("menu").is_not_null() | (pl.col("sessions") >= LEAST_TOGETHER)
    )
    rows = scaled_up(selection, rows, "sessions", "followed")
    # A link that is used is measured by its own clicks, all else by the visits to both pages.
    relation = pl.col("relation")
    strength = pl.when(relation.is_in(["used", "unused"])).then("followed").otherwise("sessions")
    rows = rows.with_columns(strength=strength)
    # Among unused links, those in the content matter more than the menu's.
    unused = relation == "unused"
    order = [unused, unused & pl.col("menu"), -pl.col("strength").cast(pl.Int64)]
    return rows.sort(*order, "page", "side")
