"""The log lines behind the numbers of Health."""

from datetime import datetime

import polars as pl

from mining.health import crawlers, totals
from mining.health.targets import own_host
from mining.sessions.agents import crawlers_of
from mining.work import Work
from webcares.health.crawlers import judged
from webcares.health.totals import SelectedLines, with_times
from webcares.jobs.cache import cached
from webcares.logs import crawler_ranges
from webcares.visits.selection import Selection

MOST_LINES = 10_000
OF_AN_ERROR = {
    "requests": totals.COUNTS,
    "visits": totals.BY_PERSON,
    "clicks": totals.BY_PERSON
    & (pl.col("reason") == "redirect")
    & pl.col("referrer_page").is_not_null(),
}
OF_A_CRAWLER = {
    "requests": ~crawlers.IS_IMPOSTOR,
    "errors": ~crawlers.IS_IMPOSTOR & (pl.col("status") >= 400),
    "impostors": crawlers.IS_IMPOSTOR,
}

_SHOWN = ["time", "client", "agent", "method", "status", "bytes", "duration_ms", "referrer"]
_READ = [*_SHOWN, "bin", "session", "target"]
_TITLE = "Finding the requests"


def _shown(lines: pl.DataFrame, by: str = "time") -> pl.DataFrame:
    who = pl.when(bin="robot").then(pl.lit("robot")).otherwise(pl.lit("person"))
    rows = lines.top_k(MOST_LINES, by=by).sort(by, descending=True)
    return with_times(rows.select("url", *_SHOWN, "session", who=who), "time")


@cached(_TITLE)
def status_lines(
    selection: Selection, target: str, status: int, which: str, work: Work | None = None
) -> pl.DataFrame:
    """The latest first. `which` is a key of `OF_AN_ERROR`; of each visit, its first is listed."""
    selected = SelectedLines(selection)
    wanted = (pl.col("status") == status) & OF_AN_ERROR[which]
    lines = selected.lines([*_READ, "named_target", "stay", "referrer_page"], wanted)
    lines = lines.filter(named_target=target).rename({"target": "url"})
    if which == "visits":
        lines = lines.drop_nulls("stay").unique("stay", keep="first")
    if which == "clicks":
        lines = lines.filter(pl.col("referrer_page") != target)
    return _shown(lines)


@cached(_TITLE)
def timed_lines(
    selection: Selection, page: str, calls: bool, work: Work | None = None
) -> pl.DataFrame:
    """The slowest first."""
    selected = SelectedLines(selection)
    wanted = totals.HAS_A_TIME & totals.IS_AN_ANSWER & own_host(selected.hosts)
    wanted &= totals.TIMED_PAGE.eq(page) & totals.IS_CALL.eq(calls)
    return _shown(selected.lines(_READ, wanted).rename({"target": "url"}), "duration_ms")


def crawler_lines(selection: Selection, name: str, page: str, which: str) -> pl.DataFrame:
    """The latest first. `which` is a key of `OF_A_CRAWLER`. A `page` counts where it was served."""
    return _crawler_lines(selection, name, page, which, crawler_ranges.changed_at())


@cached(_TITLE)
def _crawler_lines(
    selection: Selection,
    name: str,
    page: str,
    which: str,
    ranges_of: datetime | None,
    work: Work | None = None,
) -> pl.DataFrame:
    selected = SelectedLines(Selection(selection.site, selection.first, selection.last))
    wanted = totals.BY_CRAWLER & own_host(selected.hosts)
    if page:
        wanted &= (pl.col("page") == page) & crawlers.TOOK_A_PAGE
    agents = selected.sums(["agent"], wanted)["agent"]
    wanted &= pl.col("agent").is_in(agents.filter(crawlers_of(agents)["crawler"] == name).implode())
    lines = selected.lines([*_READ, "genuine"], wanted).with_columns(
        crawler=pl.lit(name), url="target"
    )
    return _shown(judged(selection, lines.lazy()).filter(OF_A_CRAWLER[which]).collect())
