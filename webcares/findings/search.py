"""A selection's findings, and what the user has made of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from mining.findings import Finding, find_faults, ranked, trend_findings
from mining.findings.cases import cases
from mining.findings.changes import goal_change, source_changes, with_causes
from mining.findings.click_table import Steps
from mining.findings.errors import behind, error_findings
from mining.findings.model import ERROR_KINDS, RISK_KINDS, Mask
from mining.findings.overlaps import untold
from mining.findings.risks import risks
from mining.findings.slowdowns import slowdowns
from mining.findings.timeline import Timeline
from mining.findings.uncrawled import IS_LANDED_ON, uncrawled
from mining.health.crawlers import missed, taken
from mining.health.targets import pages_of_targets
from mining.traffic.counts import TRAITS
from mining.work import Work
from webcares.clusters.sections import with_sections
from webcares.findings import evidence
from webcares.findings.models import Mark
from webcares.health import crawlers
from webcares.health.errors import crawl_for
from webcares.health.totals import total
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making
from webcares.jobs.side_by_side import side_by_side
from webcares.jobs.waiting import leave_to_a_worker
from webcares.logs.rules import rules_of
from webcares.sites.models import Site
from webcares.tracking.trends import trends
from webcares.traffic.goals import converted
from webcares.visits import overview
from webcares.visits.conditions import info
from webcares.visits.selection import Selection

TITLE = "Looking for findings"
OF_HEALTH = (*ERROR_KINDS, *RISK_KINDS, "slower", "uncrawled")
"""These kinds come from the daily totals, and need no visits."""


@cached(TITLE)
def health_findings(selection: Selection, work: Work | None = None) -> list[Finding]:
    if not (days := evidence.timeline_of(selection)):
        return []
    found = error_findings(evidence.errors_in(selection), days)
    found += slowdowns(total(selection, "timings"), overview.daily(selection, "pages"), days)
    if not selection.segment:
        found += risks(total(selection, "served"), days)
    return ranked(found + _uncrawled(selection, days), days.span)


def _uncrawled(selection: Selection, days: Timeline) -> list[Finding]:
    """By the busiest search engine. A segment chooses among people, and so has none."""
    if selection.segment or not (engine := crawlers.busiest_engine(selection)):
        return []
    fetches = (
        crawlers.fetches_of(selection, engine).drop("target", "token", "client").collect().lazy()
    )
    pages = overview.page_counts(selection)
    if crawl := crawl_for(selection):
        lacking = crawlers.pages_missed(selection, engine)["page"]
        too_new = evidence.newer_than_the_logs(selection, crawl)
        lacking = lacking.filter(~lacking.is_in(too_new.implode()))
    else:
        lacking = missed(fetches, pages.filter(IS_LANDED_ON).select("page"))["page"]
    return uncrawled(engine, taken(fetches), lacking, pages, days, offered=crawl is not None)


def _route_findings(selection: Selection, work: Work) -> list[Finding]:
    sessions = selection.sessions()
    pages = with_sections(selection.site, sessions.pages.cast(pl.String).to_frame("page"))
    structure = replace(evidence.structure_of(selection), sections=pages)
    found = find_faults(sessions, structure, work=work)
    unvisited = [one.pages[0] for one in found if one.kind == "unvisited"]
    if unvisited and selection.one_in > 1:  # Others may have opened what nobody in the sample did.
        seen = set(overview.page_counts(selection).filter(pl.col("page").is_in(unvisited))["page"])
        found = [one for one in found if one.kind != "unvisited" or one.pages[0] not in seen]
    return [one.scaled(selection.one_in) for one in found]


def _changes(selection: Selection, work: Work) -> Iterator[Finding]:
    """Each is a share of the visits, so both are counted in the same sample."""
    sample = selection.sample()
    sessions, days = sample.sessions(), evidence.timeline_of(sample)
    assert days is not None
    for one in with_causes(trend_findings(trends(selection, work=work)), sessions, days):
        yield replace(one, facts=one.facts | {"one_in": selection.one_in})  # scaled already
    found = source_changes(overview.daily(sample, "traits"), sessions, days)
    for goal in selection.site.goals.all():
        found += goal_change(
            goal.name, goal.target, converted(selection, goal.name), sessions, days
        )
    yield from (one.scaled(selection.one_in) for one in found)


@cached(TITLE)
def findings_of(selection: Selection, work: Work | None = None) -> list[Finding]:
    """Best first, also those that are mended, and whatever the user has made of them."""
    if selection.has_too_many:
        leave_to_a_worker()
    if not (days := evidence.timeline_of(selection)) or not days.visits.any():
        return health_findings(selection, work=work)
    searches: list[Callable[[Work], list[Finding]]] = [
        lambda work: _route_findings(selection, work),
        lambda work: health_findings(selection, work=work),
        lambda work: list(_changes(selection, work)),
    ]
    with making(Counts.ESTIMATED):
        of_routes, of_health, changes = side_by_side(selection.site, searches, work or Work())
    faults = of_health + of_routes
    urls = pl.Series([url for one in faults for url in one.urls], dtype=pl.String)
    page_of = dict(zip(urls, pages_of_targets(urls, rules_of(selection.site)), strict=True))
    fallen = [page for one in changes if one.kind == "falling" for page in one.pages]
    redirected = evidence.redirected_pages(selection, fallen) if fallen else {}
    changes = untold(changes, faults, page_of, redirected)
    return ranked(faults + changes, days.span)


def findings_for(selection: Selection, work: Work | None = None) -> list[Finding]:
    """As `findings_of`, but only what this selection's reader may be shown."""
    selection.check()
    return selection.fit_to_tell(findings_of(selection.private, work=work))


def unmarked(site: Site, findings: Iterable[Finding]) -> list[Finding]:
    """Less those that are done or dismissed. What breaks anew after it was done comes back."""
    marks = {mark.key: mark for mark in site.marks.all()}
    done = [mark for mark in marks.values() if mark.state == Mark.State.DONE]
    retired = {mark.pages[0] for mark in done if mark.kind == "orphan"}

    def is_settled(one: Finding) -> bool:
        if not (mark := marks.get(one.key)):
            return one.kind == "falling" and one.pages[0] in retired
        is_anew = one.facts.get("broke", True) and one.since is not None and one.since > mark.day
        return not (mark.state == Mark.State.DONE and is_anew)

    return [one for one in findings if not is_settled(one)]


def still_open(site: Site, findings: Iterable[Finding]) -> list[Finding]:
    return [one for one in unmarked(site, findings) if not one.is_mended]


def errors_behind(selection: Selection, one: Finding) -> pl.DataFrame:
    """A row for each visit that a finding about errors counts, the latest first."""
    met = evidence.failed_visits(selection)
    if one.kind not in ERROR_KINDS:
        return met.head(0).collect()
    met = met if one.facts.get("site_wide") else met.filter(pl.col("target").is_in(one.urls))
    rows = behind(met.collect(), one).sort("time", descending=True)
    return rows.unique("stay", keep="last", maintain_order=True)


def visits_behind(selection: Selection, one: Finding) -> Mask:
    """Of a finding about errors, only the visits that also saw a page."""
    visits = info(selection.sessions())
    if one.kind in ERROR_KINDS:
        return visits["id"].is_in(errors_behind(selection, one)["stay"].implode()).to_numpy()
    if one.kind in RISK_KINDS:
        return np.zeros(len(visits), bool)
    if one.kind == "goal":
        return converted(selection, one.facts["goal"])
    if one.cause and one.cause.part in TRAITS and one.facts.get("site_wide"):
        return visits.select(TRAITS[one.cause.part].eq_missing(one.cause.value))[:, 0].to_numpy()
    if one.kind == "slower":
        during = visits["day"].is_between(one.since, one.until or visits["day"].max()).to_numpy()
        return _on_the_route(selection, "path", one.pages[:1]) & during
    return _on_the_route(
        selection, one.kind, one.pages[:1] if one.kind == "uncrawled" else one.pages
    )


@cached("Finding the visits")
def _on_the_route(
    selection: Selection, kind: str, pages: tuple[str, ...], work: Work | None = None
) -> Mask:
    return cases(Steps(selection.sessions()), evidence.structure_of(selection), kind, pages).behind
