"""The whole site's links: which are walked, which are not, and which routes have none."""

import polars as pl

from mining.relations import MIN_SHARE
from mining.sessions.documents import Kind, kinds_of
from mining.sessions.typed_pages import ignored
from mining.work import Work
from webcares.clusters.grouping import pairs_of
from webcares.clusters.link_use import IS_FOLLOWED, related, scaled_up, steps, visits_of_sources
from webcares.clusters.sections import with_sections
from webcares.jobs.cache import cached
from webcares.logs.rules import rules_of
from webcares.structure.links import ENDS, Links, links_of
from webcares.visits.overview import page_counts
from webcares.visits.selection import Selection

STATES = {
    "walked": "Walked",
    "unwalked": "Not walked",
    "quiet": "Too few visits to tell",
    "missing": "No link",
}
ENOUGH_VISITS = 30
"""With fewer visits to its page, a link that nobody followed may just have been unlucky."""
ROUTE_SHARE, ROUTE_VISITS = 0.2, 10
"""A route is taken by this share of its first page's visits, and by so many."""
LINES_A_PAGE = 6

_COLUMNS = [*ENDS, "state", "visits", "taken"]
_state = pl.col("state")


@cached("Comparing links and visits")
def survey(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """A row for each link outside the menus, and for each route without a link.

    `visits` are those of the `source`. `taken` are those that followed the link, or that reached
    the route's `target` later. Within a `state`, the rows that concern most visits come first.
    """
    links, work = links_of(selection), work or Work()
    visits = visits_of_sources(selection)
    routes = _routes(selection, links, visits, work.part(0, 0.6))
    work.report(0.7)
    rows = pl.concat([_judged_links(selection, links, visits), routes.select(_COLUMNS)])
    rows = scaled_up(selection, rows, "taken")
    pages = pl.concat([visits["source"], rows["source"], rows["target"]]).unique().to_frame("page")
    sections = with_sections(selection.site, pages)
    rows = rows.join(sections.rename({"page": "source"}), "source")
    rows = rows.join(sections.select(target="page", target_section="section"), "target")
    weight = pl.when(pl.col("state").is_in(["walked", "missing"])).then("taken").otherwise("visits")
    rows = rows.with_columns(_state.cast(pl.Enum(list(STATES))), weight=weight)
    return rows.sort("state", "weight", *ENDS, descending=[False, True, False, False])


def _judged_links(selection: Selection, links: Links, visits: pl.DataFrame) -> pl.DataFrame:
    if links.origin == "none":  # One click after another is all that hints at a link.
        rows = steps(selection)
    else:
        rows = _to_pages(selection, links.frame.filter(~pl.col("menu")))
        rows = rows.join(steps(selection), ENDS, "left")
    rows = rows.join(visits, "source", "left").fill_null(0)
    is_walked = IS_FOLLOWED if links.origin == "crawl" else pl.lit(True)
    is_telling = pl.col("visits") >= ENOUGH_VISITS
    state = pl.when(is_walked).then(pl.lit("walked")).when(is_telling).then(pl.lit("unwalked"))
    rows = rows.with_columns(state=state.otherwise(pl.lit("quiet")), taken="followed")
    return rows.select(_COLUMNS).cast({"visits": pl.Int64, "taken": pl.Int64})


def _to_pages(selection: Selection, links: pl.DataFrame) -> pl.DataFrame:
    """Without the links to what never counts as a pageview, whose use the visits can't show."""
    targets = links["target"].unique()
    unseen = targets.filter(~targets.is_in(page_counts(selection)["page"].implode()))
    is_file = kinds_of(unseen) != Kind.DOCUMENT
    uncounted = unseen.filter(is_file | ignored(unseen, rules_of(selection.site)))
    return links.select(ENDS).filter(~pl.col("target").is_in(uncounted.implode()))


def _routes(selection: Selection, links: Links, visits: pl.DataFrame, work: Work) -> pl.DataFrame:
    pairs = pairs_of(selection, MIN_SHARE, work=work)
    counts = pairs.counts.filter(pl.col("sessions") >= ROUTE_VISITS)
    names = pairs.pages.cast(pl.String)
    rows = counts.select(
        "sessions", source=names.gather(counts["trigger"]), target=names.gather(counts["target"])
    )
    is_common = pl.col("sessions") >= ROUTE_SHARE * pl.col("visits")
    rows = rows.join(visits, "source").filter(is_common).drop("visits")
    rows = related(selection, links, rows).filter(
        pl.col("relation").is_in(["unlinked", "indirect"])
    )
    rows = rows.join(visits, "source").with_columns(state=pl.lit("missing"), taken="sessions")
    return rows.cast({"visits": pl.Int64, "taken": pl.Int64})


def rows_of(selection: Selection, section: str = "", state: str = "") -> pl.DataFrame:
    """Those of `survey` that begin in a section and have a state, where these are given."""
    rows = survey(selection)
    rows = rows.filter(section=section) if section else rows
    return rows.filter(state=state) if state else rows


@cached("Comparing links and visits")
def by_section(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """The number of rows in each state, the section with the most walked links first."""
    counts = {name: (_state == name).sum() for name in STATES}
    rows = survey(selection, work=work).group_by("section").agg(**counts)
    rows = rows.sort("walked", "section", descending=[True, False])
    if links_of(selection).origin != "crawl":  # Only a crawl shows a link that nobody walked.
        return rows.drop("unwalked", "quiet")
    links = pl.sum_horizontal("walked", "unwalked", "quiet")
    return rows.with_columns(share=pl.when(links > 0).then(pl.col("walked") / links))


def totals(selection: Selection, section: str = "") -> dict[str, int]:
    counts = rows_of(selection, section)["state"].value_counts()
    return dict.fromkeys(STATES, 0) | dict(counts.iter_rows())


@cached("Comparing links and visits")
def leading(
    selection: Selection, section: str, count: int, work: Work | None = None
) -> pl.DataFrame:
    """`count` rows of each state but "quiet", and only a few of one page, to show many pages."""
    rows = rows_of(selection, section).filter(_state != "quiet")
    place = pl.int_range(pl.len())
    is_short = pl.len().over("state") <= count
    rows = rows.filter(is_short | (place.over("state", "source") < LINES_A_PAGE))
    return rows.filter(place.over("state") < count)


@cached("Comparing links and visits")
def menu_entries(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """Each `page` that menus link, on how many `pages`, and how often that link was `followed`."""
    menus = _to_pages(selection, links_of(selection).frame.filter("menu"))
    entries = menus.group_by(page="target").agg(pages=pl.len())
    taken = steps(selection).filter(pl.col("target").is_in(entries["page"].implode()))
    taken = scaled_up(selection, menus.join(taken, ENDS), "followed")
    taken = taken.group_by(page="target").agg(pl.col("followed").sum())
    rows = entries.join(taken, "page", "left").fill_null(0)
    return rows.sort("followed", "pages", "page", descending=[False, True, False])
