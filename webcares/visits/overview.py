"""How many came, when, from where, and to which pages: sums of the daily totals."""

from itertools import chain, pairwise
from math import ceil

import numpy as np
import polars as pl

from mining.columns import utc_time
from mining.sessions.coded import changes
from mining.traffic.counts import DIRECT, visit_rows
from mining.traffic.totals import OF_VISITS, SUMS, traits
from mining.work import Work, cores, on_threads
from webcares.jobs.cache import cached
from webcares.jobs.samples import estimates
from webcares.logs import stored
from webcares.sites.models import Site
from webcares.visits.selection import Selection

# The finest step that keeps a chart readable: (longest span in days, Polars' interval).
STEPS = {"hour": (4, "1h"), "day": (200, "1d"), "week": (1500, "1w"), "month": (10**9, "1mo")}
UNSEEN_SHARE = 0.1

_sessions, _bounces = pl.col("sessions"), pl.col("bounces")
BOUNCE_RATE = (_bounces / _sessions).fill_nan(None).alias("bounce_rate")
# The first page says nothing of how long it was read, so a bounce has no duration to average.
DURATION = (pl.col("seconds") / (_sessions - _bounces)).fill_nan(None).alias("duration")
MEASURES = ("sessions", "visitors", "pageviews", BOUNCE_RATE, DURATION)
_ADDED = pl.col(*SUMS).sum()


def daily(selection: Selection, name: str) -> pl.LazyFrame:
    """One of the stored totals or, under a filter, the same of the chosen visits."""
    if name in ("traffic", "visitors"):  # which hold no names
        selection.check()
        selection = selection if selection.names_all else selection.private
    if selection.is_as_stored:
        return stored.totals(selection.site, name, selection.first, selection.last)
    if (screened := selection.screened_total(name)) is not None:
        return screened
    return pl.concat(OF_VISITS[name](run.sessions()) for run in selection.runs()).lazy()


def visit_table(selection: Selection, *columns: str) -> pl.LazyFrame:
    """A few columns of the visits, without their clicks."""
    if selection.is_as_stored:
        return stored.visits(selection.site, selection.first, selection.last).select(columns)
    return pl.concat(visit_rows(run.sessions()).select(columns) for run in selection.runs()).lazy()


@cached("Reading the visits", on_disk=False)
def visit_column(selection: Selection, name: str) -> pl.Series:
    """Of all the selected visits, never of a sample."""
    return visit_table(selection.private, name).collect().to_series()


def _distinct(ids: pl.Series) -> int:
    """Sorting is quicker than hashing here, by up to four times."""
    return int(np.count_nonzero(changes(np.sort(ids.to_numpy()))))


def _distinct_in_each(periods: list[pl.Series]) -> pl.Series:
    """A core takes a run of them, since one alone is sorted sooner than it is handed over."""
    size = max(ceil(len(periods) / cores()), 1)
    runs = [periods[at : at + size] for at in range(0, len(periods), size)]
    counts = on_threads(lambda run, _: list(map(_distinct, run)), runs, Work())
    return pl.Series(list(chain.from_iterable(counts)), dtype=pl.Int64)


@cached("Counting visits")
def by_day(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    return daily(selection, "traffic").group_by("day").agg(_ADDED).sort("day").collect()


def visit_count(selection: Selection) -> int:
    return int(by_day(selection)["sessions"].sum())


@cached("Counting visits")
def totals(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    visitors = _distinct(daily(selection, "visitors").select("visitor").collect().to_series())
    return by_day(selection).select(_ADDED, visitors=visitors).select(MEASURES)


def step_of(selection: Selection) -> str:
    days = by_day(selection)["day"]
    span = (days[-1] - days[0]).days if len(days) else 0
    return next(step for step, (longest, _) in STEPS.items() if span <= longest)


def period_of_visit(selection: Selection) -> pl.Expr:
    """The step of `traffic` in which a row of `Sessions.info` began."""
    step, zone = step_of(selection), selection.site.timezone
    if step == "hour":
        return utc_time("start").dt.convert_time_zone(zone).dt.truncate("1h").alias("period")
    return _beginning(pl.col("day").dt.truncate(STEPS[step][1]), zone).alias("period")


def _beginning(day: pl.Expr, zone: str) -> pl.Expr:
    """Where summer time starts at midnight, that day begins at one."""
    clocks = (day.cast(pl.Datetime("us")).dt.offset_by(hour) for hour in ("0h", "1h"))
    return pl.coalesce(
        clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for clock in clocks
    )


@cached("Counting visits")
def traffic(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """The measures for every step from the first session to the last, silent ones too.

    `whole` is false where the logs or the chosen days cover only part of the step.
    """
    step = step_of(selection)
    counted = _by_hour(selection) if step == "hour" else _by_days(selection, STEPS[step][1])
    counted = counted.with_columns(pl.col(*SUMS, "visitors").fill_null(0))
    start, end = pl.col("period").dt.epoch("s"), pl.col("until").dt.epoch("s")
    missing = pl.sum_horizontal(
        (pl.min_horizontal(end, until) - pl.max_horizontal(start, since)).clip(0)
        for since, until in (unseen(selection) if len(counted) else [(0, 0)])
    )
    return counted.select("period", *MEASURES, whole=missing < UNSEEN_SHARE * (end - start))


def _by_hour(selection: Selection) -> pl.DataFrame:
    rows = visit_table(selection.private, "visitor", "start", "end", "length")
    hours = rows.group_by(period_of_visit(selection))
    counted = hours.agg(visitors=pl.n_unique("visitor"), **SUMS).sort("period").collect()
    counted = counted.upsample("period", every="1h") if len(counted) else counted
    return counted.with_columns(until=pl.col("period").dt.offset_by("1h"))


def _by_days(selection: Selection, every: str) -> pl.DataFrame:
    day, zone = pl.col("day"), selection.site.timezone
    counted = by_day(selection).group_by(day.dt.truncate(every)).agg(_ADDED).sort("day")
    ids = daily(selection, "visitors").collect()
    bounds = [*ids["day"].search_sorted(counted["day"], "left"), len(ids)]
    periods = [ids["visitor"][start:end] for start, end in pairwise(bounds)]
    counted = counted.with_columns(visitors=_distinct_in_each(periods)).upsample("day", every=every)
    return counted.with_columns(
        period=_beginning(day, zone), until=_beginning(day.dt.offset_by(every), zone)
    )


def unseen(selection: Selection) -> list[tuple[int, int]]:
    """The spans of time of which the selection knows nothing."""
    hours = stored.coverage(selection.site)["hour"].sort()
    gaps = stored.gaps(selection.site)
    # Where days of silence are the rule, as much before the first line is no sign of missing logs.
    silences = np.diff(hours)[~np.isin(hours[1:], [until for _, until in gaps])]
    silences = silences[silences > 3 * 86400]
    usual = int(np.median(silences)) if 2 * silences.sum() > hours[-1] - hours[0] else 0
    first = max(hours[0] - usual, selection.start or 0)
    last = min(hours[-1] + 3600 + usual, selection.end or 2**40)
    return [(-(2**40), first), *gaps, (last, 2**40)]


@cached("Counting pages")
@estimates("pageviews", "sessions", "entries", "bounces", "exits", "seconds")
def page_counts(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """For each visited page, by name: pageviews, sessions, entries, bounces, exits, and the
    seconds until the next page."""
    counts = pl.col("pageviews", "sessions", "entries", "bounces", "exits", "seconds")
    return daily(selection, "pages").group_by("page").agg(counts.sum()).sort("page").collect()


def _busiest(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows come in order of name, which spares comparing a million names for each request."""
    return rows.filter(_sessions > 0).sort("sessions", descending=True, maintain_order=True)


def top_pages(selection: Selection) -> pl.DataFrame:
    share = _sessions / visit_count(selection)
    return _busiest(page_counts(selection).select("page", "sessions", "pageviews", share=share))


def page_times(selection: Selection) -> pl.DataFrame:
    """`time` is the mean until the next page. A log does not show when the last one was left."""
    views, exits = pl.col("pageviews"), pl.col("exits")
    time = (pl.col("seconds") / (views - exits)).fill_nan(None)
    rows = page_counts(selection).select(
        "page", "sessions", views, time=time, exit_rate=exits / views
    )
    return _busiest(rows)


def top_entries(selection: Selection) -> pl.DataFrame:
    bounced = _bounces / pl.col("entries")
    return _busiest(page_counts(selection).select("page", sessions="entries", bounce_rate=bounced))


def top_exits(selection: Selection) -> pl.DataFrame:
    left = pl.col("exits") / pl.col("pageviews")
    return _busiest(page_counts(selection).select("page", sessions="exits", exit_rate=left))


@cached("Looking for referrers")
def has_referrers(site: Site, work: Work | None = None) -> bool:
    """Without any, as in the common log format, a visit with no source need not be direct."""
    return not stored.totals(site, "traffic").filter("referred").head(1).collect().is_empty()


@cached("Counting visits")
@estimates(*SUMS)
def _trait_counts(selection: Selection, trait: str, work: Work | None = None) -> pl.DataFrame:
    if selection.is_as_stored:
        days = daily(selection, "traits").filter(trait=trait)
    elif (screened := selection.screened_total("traits")) is not None:
        days = screened.filter(trait=trait)
    else:
        days = pl.concat(traits(run.sessions(), (trait,)) for run in selection.runs()).lazy()
    return days.group_by(pl.col("value").alias(trait)).agg(_ADDED).sort(trait).collect()


def top_values(selection: Selection, trait: str) -> pl.DataFrame:
    """The visits by one of `TRAITS`, such as by source or by country."""
    share = _sessions / visit_count(selection)
    rows = _trait_counts(selection, trait).select(
        trait, "sessions", share.alias("share"), BOUNCE_RATE
    )
    if trait in ("channel", "source") and not has_referrers(selection.site):
        rows = rows.filter(pl.col(trait) != DIRECT)
    return _busiest(rows)
