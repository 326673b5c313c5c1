"""Whether a change helped: the weeks before it against the weeks since."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from mining.findings.cases import cases
from mining.findings.click_table import Steps
from mining.findings.model import ERROR_KINDS, RISK_KINDS
from mining.findings.outcomes import WINDOW, Outcome, day_of_change, outcome
from mining.findings.risks import risky_days
from mining.findings.timeline import Timeline
from mining.health import crawlers, speed
from mining.health.histograms import MILLISECONDS
from mining.significance import Floats
from mining.work import Work
from webcares.findings import evidence
from webcares.health.crawlers import fetches_of
from webcares.health.totals import total
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making, weakest
from webcares.sites.models import Site
from webcares.traffic.goals import converters
from webcares.visits.conditions import info
from webcares.visits.days import logged_days
from webcares.visits.overview import visit_table
from webcares.visits.selection import Selection

LOOK_BACK = timedelta(weeks=26)
"""How long before a mark the change may have been made."""

MEASURED = dict.fromkeys(ERROR_KINDS, "Visits that met the error") | {
    "exposed": "Days on which it was downloaded",
    "guessing": "Days on which passwords were guessed",
    "slower": "Requests that were slow",
    "goal": "Visits that reached the goal",
    "uncrawled": "Pages that a search engine fetched on a day",
    "missing-link": "Visits to the first page that went the long way round",
    "backtrack": "Visits to the first page that turned back for the second",
    "unused-link": "Visits to the page that followed the link",
    "dead-end": "Visits to the page that ended there",
    "orphan": "Visits that saw the page",
    "unvisited": "Visits that saw the page",
    "rising": "Visits that went this way",
    "falling": "Visits that went this way",
}


@cached("Comparing before and after")
def outcome_of(
    site: Site, kind: str, pages: tuple[str, ...], day: date, work: Work | None = None
) -> tuple[Outcome, date | None]:
    """The outcome of a change on that day, and the day on which the logs show one."""
    latest = min(day, logged.last) if (logged := logged_days(site)) else day
    selection = Selection(site, latest - LOOK_BACK, day + timedelta(WINDOW))
    if not (days := evidence.timeline_of(selection)) or not days.visits.any():
        return Outcome("too early", None, None, 0), None
    with making(Counts.ESTIMATED):
        (counts, sizes), sampling = _daily(selection, kind, pages, days), weakest()
    found = outcome(kind, counts, sizes, days.place(day))
    if sampling and sampling.counts == Counts.SAMPLED:
        found = found._replace(visits_since=found.visits_since * sampling.one_in)
    shown = day_of_change(kind, counts, sizes)
    return found, None if shown is None else days.day(shown)


def _daily(
    selection: Selection, kind: str, pages: tuple[str, ...], days: Timeline
) -> tuple[Floats, Floats]:
    """How often what is `MEASURED` happened on each day, and how often it could have."""
    if kind in ERROR_KINDS:
        urls = pages[1:] if kind == "broken-link" else pages
        met = evidence.failed_visits(selection).filter(pl.col("target").is_in(urls))
        counts = days.counts(met.unique("stay").select("day").collect()["day"])
        return counts, np.maximum(days.visits, counts)
    if kind in RISK_KINDS:
        counts = days.counts(risky_days(total(selection, "served"), kind, pages))
        return counts, np.maximum(np.ceil(days.covered), counts)
    if kind == "slower":
        rows = total(selection, "timings").filter(page=pages[0]).collect()
        limit = speed.by_day(rows.lazy()).select(pl.max("median_ms") / 2).item() or 0
        slow = rows.filter(limit < MILLISECONDS)
        return days.counts(slow["day"], slow["requests"]), days.counts(
            rows["day"], rows["requests"]
        )
    if kind == "uncrawled":
        fetches = crawlers.of_purposes(fetches_of(selection), "search")
        taken = fetches.filter(pl.col("page").is_in(pages)).select("day", "page").unique().collect()
        return days.counts(taken["day"]), np.ceil(days.covered) * len(pages)
    if kind == "goal" and (goal := selection.site.goals.filter(target=pages[0]).first()):
        reached = pl.col("id").is_in(converters(selection, goal.name).implode())
        rows = visit_table(selection, "id", "day").filter(reached).collect()
        return days.counts(rows["day"]), days.visits
    began = info(selection.sessions())["day"]
    found = cases(Steps(selection.sessions()), evidence.structure_of(selection), kind, pages)
    return days.counts(began, found.happened), days.counts(began, found.exposed)
