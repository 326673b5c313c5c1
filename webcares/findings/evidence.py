"""What a selection's findings are drawn from: its daily totals, and the site's crawls."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from mining.findings import Structure
from mining.findings.errors import Errors
from mining.findings.model import Mask
from mining.findings.timeline import Timeline
from mining.health.errors import KEY
from mining.health.targets import pages_of_targets
from mining.sessions.documents import Kind, kinds_of
from mining.sessions.typed_pages import ignored
from mining.tracking.periods import Periods, calendar
from webcares.health.errors import errors_of, outages_of
from webcares.health.totals import span_of
from webcares.logs import stored
from webcares.logs.rules import rules_of
from webcares.structure import snapshots
from webcares.structure.links import links_of
from webcares.structure.models import Crawl
from webcares.traffic.goals import converted
from webcares.visits import overview
from webcares.visits.overview import visit_column
from webcares.visits.selection import Selection

SOON_AFTER = timedelta(7)
MOST_PAGES_FETCHED = 0.5


def _stored(selection: Selection, name: str) -> pl.LazyFrame:
    return stored.totals(selection.site, name, selection.first, selection.last)


def _of_visits(selection: Selection, rows: pl.LazyFrame, column: str) -> pl.LazyFrame:
    if not selection.segment:
        return rows
    return rows.filter(pl.col(column).is_in(visit_column(selection, "id").implode()))


def timeline_of(selection: Selection) -> Timeline | None:
    """None if the logs have none of these days."""
    if not (span := span_of(selection)):
        return None
    days = Periods.of(calendar(*span, "day"), selection.site.timezone, overview.unseen(selection))
    empty = Timeline(span[0], np.zeros(len(days)), days.covered)
    rows = overview.daily(selection, "traffic").select("day", "sessions").collect()
    return replace(empty, visits=empty.counts(rows["day"], rows["sessions"]))


def failed_visits(selection: Selection) -> pl.LazyFrame:
    """Without the probes, and what browsers ask for unprompted."""
    urls = errors_of(replace(selection, segment="")).select(KEY).lazy()
    return _of_visits(selection, _stored(selection, "failed_visits"), "stay").join(
        urls, KEY, "semi"
    )


def errors_in(selection: Selection) -> Errors:
    everyone = replace(selection, segment="")
    return Errors(
        errors_of(everyone),
        failed_visits(selection).drop("client", "agent", "time", "session").collect(),
        _stored(selection, "served"),
        outages_of(everyone)["day"],
        overview.has_referrers(selection.site),
    )


def redirected_pages(selection: Selection, among: list[str] | None = None) -> dict[str, date]:
    """The pages that were viewed and now only redirect, with the day of their last visit."""
    redirects = _stored(selection, "served").filter("redirects", kind=Kind.DOCUMENT.value)
    rows = redirects.group_by("target").agg(pl.max("day")).collect()
    rows = rows.with_columns(page=pages_of_targets(rows["target"], rules_of(selection.site)))
    rows = rows if among is None else rows.filter(pl.col("page").is_in(among))
    views = _stored(selection, "pages").filter(pl.col("page").is_in(rows["page"].implode()))
    viewed = views.group_by("page").agg(viewed=pl.max("day")).collect()
    moved = rows.join(viewed, "page").filter(pl.col("day") > pl.col("viewed"))
    return dict(moved.select("page", "viewed").iter_rows())


def reached_a_goal(selection: Selection) -> Mask | None:
    masks = [converted(selection, goal.name) for goal in selection.site.goals.all()]
    return np.logical_or.reduce(masks) if masks else None


def _busy(selection: Selection) -> list[int]:
    """The visits that sent a form, fetched a file or clicked a dead link after their last page."""
    events = _stored(selection, "events").filter("last", pl.col("deed") != "searched").collect()
    by_script = (pl.col("deed") == "posted") & pl.Series(kinds_of(events["name"]) != Kind.DOCUMENT)
    pages = errors_of(replace(selection, segment="")).filter(type="page").select(KEY)
    failed = _stored(selection, "failed_visits").join(pages.lazy(), KEY, "semi").select("stay")
    return pl.concat([events.filter(~by_script)["session"], failed.collect()["stay"]]).to_list()


def structure_of(selection: Selection) -> Structure:
    """Without the sections, which only the search for dead ends needs."""
    links, rules = links_of(selection), rules_of(selection.site)
    known = Structure(links.frame, busy=_busy(selection), converted=reached_a_goal(selection))
    if (crawl := links.crawl) is None:
        return known
    crawled = snapshots.pages(crawl).select("page", "kind", "depth")
    crawled = crawled.filter(~ignored(crawled["page"], rules))  # they would seem unvisited
    failing = errors_of(replace(selection, segment=""), folded_too=True).filter(state="failing")
    gone = [*pages_of_targets(failing["target"], rules), *redirected_pages(selection)]
    too_new = newer_than_the_logs(selection, crawl).to_list()
    return replace(known, crawled=crawled, complete=crawl.complete, gone=gone, too_new=too_new)


def newer_than_the_logs(selection: Selection, crawl: Crawl) -> pl.Series:
    """The crawled pages that nobody asked for, not even a robot, and which seem to be newer."""
    site, pages = selection.site, snapshots.live(crawl)["page"]
    targets = stored.totals(site, "served", None, selection.last).select("target").unique()
    asked = pages_of_targets(targets.collect()["target"], rules_of(site))
    unasked = pages.filter(~pages.is_in(asked.implode()))
    if not (span := span_of(selection)):
        return unasked
    then = snapshots.in_force(site, span[1])
    if then and then.taken.date() <= span[1]:
        return unasked.filter(~unasked.is_in(snapshots.pages(then)["page"].implode()))
    # Crawlers that took most of the site would have taken these too, had they been there.
    fetched = _stored(selection, "fetches").select("page").unique().collect()["page"]
    is_crawled = pages.is_in(fetched.implode()).sum() >= MOST_PAGES_FETCHED * len(pages)
    return unasked if is_crawled and crawl.taken.date() > span[1] + SOON_AFTER else unasked.clear()
