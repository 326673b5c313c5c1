"""A site's patterns, followed through its periods and its crawls."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from mining.tracking import Lives, Periods, Snapshots, Span, Thresholds, periods_of, track
from mining.tracking.periods import WHOLE, day_of, starts_of
from mining.tracking.phases import PHASES, Phases, phases_of
from mining.work import Work
from webcares.annotation.terms import annotation
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making
from webcares.sites.models import Site
from webcares.structure import snapshots
from webcares.visits.naming import sessions_of
from webcares.visits.overview import unseen
from webcares.visits.selection import Selection
from webcares.wording import period_name

# For each: how a page says it, and the columns to sort by.
RANKINGS = {
    "most changed": ("most changed", "movement", "count"),
    "longest-lived": ("longest-lived", "life_length", "count"),
    "most floating": ("most often up", "up", "dof", "count"),
    "most sinking": ("most often down", "down", "dos", "count"),
    "most visited": ("most visited", "count", "life_length"),
}


def periods_in(selection: Selection, period: str = "auto", own: Sequence[Span] = ()) -> Periods:
    """Of one length, or the user's `own`, of which the last may run until the last visit."""
    sessions, zone = selection.sessions(), selection.site.timezone
    if own and own[-1].last == date.max:
        latest = day_of(starts_of(sessions).max(initial=0), zone)
        own = [*own[:-1], own[-1]._replace(last=max(latest, own[-1].first))]
    silent = unseen(selection) if len(sessions) else []
    return periods_of(sessions, own or period, zone=zone, unseen=silent)


@cached("Tracking patterns")
def lives_of(selection: Selection, options: dict[str, Any], work: Work | None = None) -> Lives:
    """`options` are the values of the form `Tracking`."""
    work = work or Work()
    with making(Counts.ESTIMATED):
        periods = periods_in(selection, options["period"], options["periods"])
        sessions = sessions_of(selection, options["groups"])
    by_text = options["semantic"] and not options["groups"]
    lives = track(
        sessions,
        periods,
        kind=options["kind"],
        min_support=options["min_support"],
        min_length=options["min_length"],
        thresholds=Thresholds(
            *(options[name] for name in ("similar", "unchanged", "popularity", "level"))
        ),
        snapshots=_snapshots(selection.site, periods, work.part(0.6, 0.6)) if by_text else None,
        partial_periods=options["partial"],
        work=work,
    )
    lives = replace(lives, one_in=selection.one_in)
    # Worked out here, so that they are kept with the result and no page waits for them.
    _ = lives.summary, lives.significant, lives.p_previous
    return lives


def _snapshots(site: Site, periods: Periods, work: Work) -> Snapshots | None:
    from mining.text.vectors import distances

    @cache
    def vectors(crawl: Any) -> Any:
        return annotation(site, crawl, work=work).vectors

    def distance(old: Any, new: Any, old_pages: pl.Series, new_pages: pl.Series) -> Any:
        return distances(vectors(old), old_pages, vectors(new), new_pages)

    return Snapshots([snapshots.in_force(site, span.last) for span in periods.spans], distance)


@cached("Tracking patterns")
def phases_in(selection: Selection, options: dict[str, Any], work: Work | None = None) -> Phases:
    return phases_of(lives_of(selection, options, work=work))


def ranked(
    lives: Lives, phases: Phases, rank: str, state: str = "", holding: Any = None
) -> pl.DataFrame:
    """The lives that were ever in `state`, or that phase, and hold a page of `holding`."""
    rows = lives.summary.with_columns(significant=lives.significant.sum(1)).hstack(phases.summary)
    if state == "rhythm":
        rows = rows.filter(pl.col("rhythm").is_not_null())
    elif state in PHASES:
        rows = rows.filter(phases.ever(state))
    elif state:
        cells = lives.significant if state == "significant" else lives.states[state]
        rows = rows[np.flatnonzero(cells.any(1))]
    if holding is not None:
        rows = rows.filter(pl.col("pages").list.eval(pl.element().is_in(list(holding))).list.any())
    return rows.sort(RANKINGS[rank][1:], descending=True, maintain_order=True)


def lengths_of(lives: Lives) -> pl.DataFrame:
    return lives.summary["life_length"].value_counts(name="patterns").sort("life_length")


def caveats(lives: Lives) -> list[str]:
    """What a reader should know of the periods before trusting the result."""
    unit, labels, said = lives.periods.unit, np.array(lives.periods.labels), []
    for chosen, text in (
        (~lives.judged & (lives.totals > 0), "Covered only in part by the logs, and so not judged"),
        (lives.judged & (lives.periods.covered < WHOLE), "Covered only in part, yet judged"),
        (lives.totals == 0, "Without visits, and so not judged"),
    ):
        if chosen.any():
            more = f" and {chosen.sum() - 6:,} more" if chosen.sum() > 6 else ""
            said.append(f"{text}: {', '.join(map(period_name, labels[chosen][:6]))}{more}.")
    if lives.judged.sum() == 1:
        advice = "Import more days of logs" if unit == "day" else "Choose a shorter period"
        said.append(f"There is only one {unit} to judge, so nothing can change yet. {advice}.")
    return said
