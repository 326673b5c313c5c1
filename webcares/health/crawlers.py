"""What crawlers take from a site. Segments choose among people's visits, and so do not apply."""

from datetime import datetime

import polars as pl

from mining.errors import InputError
from mining.health import crawlers
from mining.health.targets import pages_of_targets
from mining.health.trends import trends
from mining.sessions.families import families
from mining.traffic.sources import source_of
from mining.work import Work
from webcares.health.errors import crawl_for
from webcares.health.totals import span_of, with_times
from webcares.jobs.cache import cached
from webcares.logs import crawler_ranges, stored
from webcares.logs.rules import rules_of
from webcares.structure import snapshots
from webcares.visits.selection import Selection

_TITLE = "Adding up the crawlers' requests"


def _total(selection: Selection, name: str) -> pl.LazyFrame:
    return stored.totals(selection.site, name, selection.first, selection.last)


def checks_addresses(selection: Selection) -> bool:
    """Where the clients are a proxy's addresses, every crawler would look like an impostor."""
    return bool(crawler_ranges.stored_ranges()) and not stored.proxy_warning(selection.site)


def fetches_of(selection: Selection, name: str = "") -> pl.LazyFrame:
    fetches = _total(selection, "fetches")
    return judged(selection, fetches.filter(crawler=name) if name else fetches)


def judged(selection: Selection, fetches: pl.LazyFrame) -> pl.LazyFrame:
    if not checks_addresses(selection):
        return fetches.with_columns(genuine=pl.lit(None, pl.Boolean))
    return crawlers.judged(fetches, crawler_ranges.stored_ranges())


def crawlers_of(selection: Selection) -> pl.DataFrame:
    return _crawlers(selection, crawler_ranges.changed_at())


@cached(_TITLE)
def _crawlers(
    selection: Selection, ranges_of: datetime | None, work: Work | None = None
) -> pl.DataFrame:
    fetches = fetches_of(selection).drop("target", "token", "client").collect()
    rows = with_times(crawlers.by_family(fetches.lazy()), "last")
    return _with_trends(selection, rows, fetches.rename({"crawler": "name"}), "name")


def busiest_engine(selection: Selection) -> str | None:
    return crawlers.busiest(crawlers.of_purposes(fetches_of(selection), "search"))


def purposes_of(selection: Selection) -> pl.DataFrame:
    lazy = fetches_of(selection).drop("target", "token", "client")
    fetches = lazy.with_columns(crawlers.PURPOSE).collect()
    return _with_trends(selection, crawlers.by_purpose(fetches.lazy()), fetches, "purpose")


def _with_trends(
    selection: Selection, rows: pl.DataFrame, fetches: pl.DataFrame, key: str
) -> pl.DataFrame:
    if not (span := span_of(selection)):
        return rows
    days = fetches.select(key, "day", "requests", "genuine").filter(~crawlers.IS_IMPOSTOR)
    return rows.join(trends(days, [key], span), key, "left", maintain_order="left")


def crawler_named(selection: Selection, typed: str) -> str:
    """A known family, which may never have come, or any other robot that did."""
    wanted = typed.strip()
    if wanted in families():
        return wanted
    seen = crawlers_of(selection)["name"].to_list()
    alike = [name for name in (*families(), *seen) if name.lower() == wanted.lower()]
    if not alike:
        others = f" The busiest are {', '.join(seen[:5])}." if seen else ""
        raise InputError(f"No crawler is called {wanted[:80]!r} in these days.{others}")
    return wanted if wanted in alike else alike[0]


def by_day(selection: Selection, name: str) -> pl.DataFrame:
    days = fetches_of(selection, name).filter(~crawlers.IS_IMPOSTOR).group_by("day")
    return days.agg(pl.sum("requests")).sort("day").collect()


def pages_taken(selection: Selection, name: str) -> pl.DataFrame:
    return with_times(crawlers.taken(fetches_of(selection, name)), "last")


def known_pages(selection: Selection) -> pl.DataFrame:
    """The `page` and `url` of those in the crawl and sitemap, or else of the viewed ones."""
    if crawl := crawl_for(selection):
        return crawlers.indexable(snapshots.graph(crawl))
    page = pl.col("page")
    return viewed_pages(selection).select(page, url=page)


def viewed_pages(selection: Selection) -> pl.DataFrame:
    """The most viewed first."""
    return _viewed(Selection(selection.site, selection.first, selection.last))


@cached("Listing the pages")
def _viewed(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    views = _total(selection, "served").filter(pl.col("views") > 0).group_by("target")
    targets = views.agg(pl.sum("views")).collect()
    pages = targets.group_by(page=pages_of_targets(targets["target"], rules_of(selection.site)))
    return pages.agg(pl.sum("views")).sort("views", "page", descending=[True, False])


def pages_missed(selection: Selection, name: str) -> pl.DataFrame:
    """Known pages that it did not fetch in these days, though robots.txt lets it."""
    rows = crawlers.missed(fetches_of(selection, name), known_pages(selection))
    if (crawl := crawl_for(selection)) and (robots := snapshots.robots(crawl)):
        allowed = [crawlers.allowed(robots, name, url) for url in rows["url"]]
        rows = rows.filter(pl.Series(allowed, dtype=pl.Boolean))
    never = pl.lit(None, pl.Datetime("us", "UTC"))
    return rows.select(
        "page", pl.lit(0).alias("requests"), never.alias("last"), pl.exclude("page", "url")
    )


def waste_of(selection: Selection, name: str = "") -> pl.DataFrame:
    return crawlers.wasted(fetches_of(selection, name), known_pages(selection)["page"])


def forbidden_fetches(selection: Selection) -> pl.DataFrame | None:
    """None unless a crawl has read robots.txt."""
    return _forbidden(selection, crawler_ranges.changed_at())


@cached("Holding requests against robots.txt")
def _forbidden(
    selection: Selection, ranges_of: datetime | None, work: Work | None = None
) -> pl.DataFrame | None:
    if (crawl := crawl_for(selection)) and (robots := snapshots.robots(crawl)):
        return with_times(crawlers.forbidden(fetches_of(selection), robots), "last")
    return None


def ai_companies(selection: Selection) -> pl.DataFrame:
    sources = _total(selection, "traits").filter(trait="source").group_by(source="value")
    sent = sources.agg(visits=pl.sum("sessions")).collect()
    own = rules_of(selection.site).sources
    is_ai = [source_of(name, own).channel == "ai" for name in sent["source"]]
    return crawlers.ai_companies(
        fetches_of(selection), sent.filter(pl.Series(is_ai, dtype=pl.Boolean))
    )
