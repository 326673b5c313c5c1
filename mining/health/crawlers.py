"""What crawlers take, miss and waste. Functions take rows of the total `fetches`."""

import re

import polars as pl

from mining.health.ranges import Ranges, genuine
from mining.sessions.documents import Kind
from mining.sessions.families import AI_PURPOSES, ASSISTANTS, about, families
from mining.structure.graph import Graph
from mining.structure.robots import Robots

_status, _requests = pl.col("status").fill_null(200), pl.col("requests").cast(pl.Int64)
_is_document = pl.col("kind") == Kind.DOCUMENT.value
_fails = _status >= 400
_redirects = _status.is_between(300, 399) & (_status != 304)
TOOK_A_PAGE = _is_document & ~_fails & ~_redirects
PURPOSE = about(pl.col("crawler"), "purpose", "other")
_DISALLOWED = re.compile(r"(?im)^\s*disallow\s*:\s*([^\s#]+)")

IS_IMPOSTOR = pl.col("genuine").eq_missing(False)


def judged(fetches: pl.LazyFrame, ranges: Ranges) -> pl.LazyFrame:
    """With `genuine` by today's ranges, wherever the client's address is still known."""
    if not ranges:
        return fetches
    keys = ["crawler", "client"]
    pairs = fetches.select(keys).filter(pl.col("crawler").is_in(list(ranges))).unique().collect()
    pairs = pairs.with_columns(now=genuine(pairs["crawler"], pairs["client"], ranges))
    rows = fetches.join(pairs.lazy(), keys, "left")
    return rows.with_columns(genuine=pl.coalesce("now", "genuine")).drop("now")


def _sums(fetches: pl.LazyFrame, *by: str) -> pl.LazyFrame:
    """Impostors count only as such."""
    true = ~IS_IMPOSTOR
    counted = fetches.select(
        *by,
        requests=_requests * true,
        page=pl.when(TOOK_A_PAGE & true).then("page"),
        errors=_requests * (_fails & true),
        bytes=pl.col("bytes") * true,
        last=pl.when(true).then("last"),
        impostors=_requests * IS_IMPOSTOR,
        unchecked=pl.col("genuine").is_null(),
    )
    return counted.group_by(by).agg(
        pl.sum("requests"),
        pl.col("page").drop_nulls().n_unique().alias("pages"),
        pl.sum("errors", "bytes"),
        pl.max("last"),
        pl.sum("impostors"),
        pl.col("unchecked").any(),
    )


def _ranked(rows: pl.LazyFrame, name: str) -> pl.DataFrame:
    return rows.sort("requests", name, descending=[True, False]).collect()


def by_family(fetches: pl.LazyFrame) -> pl.DataFrame:
    """name, purpose, requests, pages, errors, bytes, last, identity, impostors."""
    identity = pl.when("unchecked").then(pl.lit("claimed")).otherwise(pl.lit("verified"))
    rows = _sums(fetches, "crawler").select(
        pl.col("crawler").alias("name"),
        PURPOSE,
        *("requests", "pages", "errors", "bytes", "last"),
        pl.when(pl.col("requests") > 0).then(identity).alias("identity"),
        "impostors",
    )
    return _ranked(rows, "name")


def by_purpose(fetches: pl.LazyFrame) -> pl.DataFrame:
    rows = _sums(fetches.with_columns(PURPOSE), "purpose")
    return _ranked(rows.select("purpose", "requests", "pages", "errors", "bytes"), "purpose")


def busiest(fetches: pl.LazyFrame) -> str | None:
    rows = _ranked(fetches.group_by("crawler").agg(_requests.sum()), "crawler")
    return rows["crawler"][0] if len(rows) else None


def taken(fetches: pl.LazyFrame) -> pl.DataFrame:
    """page, requests, last: the pages that were served."""
    pages = fetches.filter(TOOK_A_PAGE, ~IS_IMPOSTOR).group_by("page")
    return _ranked(pages.agg(_requests.sum(), pl.max("last")), "page")


def indexable(graph: Graph) -> pl.DataFrame:
    """page, url, sitemap, depth: what a site offers to search engines."""
    is_original = pl.col("canonical").is_null() | (pl.col("canonical") == pl.col("page"))
    pages = graph.live.filter(~pl.col("noindex").fill_null(False), is_original)
    # A page in the sitemap is offered, even if a limit kept our own crawl from it.
    unreached = graph.pages.filter("sitemap", pl.col("status").is_null(), kind="skipped")
    return pl.concat([pages, unreached]).select("page", "url", "sitemap", "depth")


def missed(fetches: pl.LazyFrame, known: pl.DataFrame) -> pl.DataFrame:
    """The rows of `known` whose `page` was not asked for."""
    asked = fetches.filter(_is_document, ~IS_IMPOSTOR, ~_redirects).select("page").unique()
    return known.join(asked.collect(), "page", "anti", maintain_order="left")


def wasted(fetches: pl.LazyFrame, wanted: pl.Series) -> pl.DataFrame:
    """`requests` by `cause` (dead, redirect or parameters) and `target`, with an `example`.

    Parameters are a waste unless they are part of the name of one of the `wanted` pages.
    """
    target = pl.col("target")
    picks_content = pl.col("page").str.contains("?", literal=True)
    needless = target.str.contains("?", literal=True) & ~(
        picks_content & pl.col("page").is_in(wanted.implode())
    )
    causes = {"dead": _fails, "redirect": _redirects, "parameters": _is_document & needless}
    cause = pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in causes.items())
    # Values are left out, so that all of /list?sort=… is one row.
    shape = pl.when(cause == "parameters").then(target.str.replace_all("=[^&]*", "=*"))
    rows = fetches.filter(~IS_IMPOSTOR, pl.col("kind") != Kind.ROBOTS_TXT.value)
    rows = rows.select("requests", "bytes", cause=cause, target=shape.otherwise(target), url=target)
    sums = rows.drop_nulls("cause").group_by("cause", "target")
    return _ranked(sums.agg(_requests.sum(), pl.sum("bytes"), example=pl.min("url")), "target")


def allowed(robots: Robots, crawler: str, url: str, token: str | None = None) -> bool:
    family = families().get(crawler)
    groups = [token or crawler, crawler, *(family.obeys if family else ["*"])]
    group = robots.group_of(groups)
    return group not in groups or robots.rules.can_fetch(url, group)


def forbidden(fetches: pl.LazyFrame, robots: Robots) -> pl.DataFrame:
    """crawler, target, requests, last: what was asked for on the main host against robots.txt."""
    target = pl.col("target")
    # The parser is exact but slow, so it gets only what some line might forbid.
    patterns = (one.rstrip("$").split("*") for one in _DISALLOWED.findall(robots.text))
    loose = [".*".join(map(pl.escape_regex, parts)) for parts in patterns]
    in_doubt = pl.any_horizontal(
        target.str.contains("%", literal=True) & bool(loose),
        *(target.str.contains("|".join(loose[at : at + 200])) for at in range(0, len(loose), 200)),
    )
    on_main_host = ~pl.col("page").str.starts_with("//")
    rows = fetches.filter(~IS_IMPOSTOR, on_main_host, in_doubt, target != "/robots.txt")
    sums = [_requests.sum(), pl.max("last")]
    asked = rows.group_by("crawler", "token", "target").agg(sums).collect()
    verdicts = [
        not allowed(robots, crawler, url, token)
        for crawler, token, url in asked.select("crawler", "token", "target").iter_rows()
    ]
    barred = asked.filter(pl.Series(verdicts, dtype=pl.Boolean)).lazy()
    return _ranked(barred.group_by("crawler", "target").agg(sums), "target")


def ignoring(barred: pl.DataFrame) -> pl.DataFrame:
    """By crawler, from the rows of `forbidden`."""
    rows = barred.lazy().group_by("crawler")
    sums = rows.agg(_requests.sum(), pl.max("last"), urls=pl.len(), example=pl.first("target"))
    return _ranked(
        sums.select(pl.col("crawler").alias("name"), PURPOSE, pl.exclude("crawler")), "name"
    )


def of_purposes(fetches: pl.LazyFrame, *purposes: str) -> pl.LazyFrame:
    names = [name for name, family in families().items() if family.purpose in purposes]
    return fetches.filter(pl.col("crawler").is_in(names), ~IS_IMPOSTOR)


def ai_companies(fetches: pl.LazyFrame, sent: pl.DataFrame) -> pl.DataFrame:
    """What each company's AI crawlers took, beside the `visits` that its `source` has `sent`."""
    rows = of_purposes(fetches, *AI_PURPOSES).with_columns(
        PURPOSE, about(pl.col("crawler"), "maker").alias("company")
    )
    by_use = {"training": "ai-training", "search": "ai-search", "for_users": "ai-user"}
    took = rows.group_by("company").agg(
        _requests.sum(),
        *(_requests.filter(purpose=one).sum().alias(name) for name, one in by_use.items()),
        pl.col("page").filter(TOOK_A_PAGE).n_unique().alias("pages"),
        pl.sum("bytes"),
    )
    source = pl.col("source").cast(pl.String)
    gave = sent.lazy().group_by(company=source.replace(ASSISTANTS))
    both = took.join(
        gave.agg(pl.sum("visits"), sources=source.unique().sort()), "company", "full", coalesce=True
    )
    both = both.with_columns(
        pl.col("requests", *by_use, "pages", "bytes", "visits").fill_null(0),
        pl.col("sources").fill_null([]),
    )
    ratio = pl.when(pl.col("visits") > 0).then(pl.col("requests") / pl.col("visits"))
    return _ranked(both.with_columns(requests_a_visit=ratio), "company")


def fetched_for_users(fetches: pl.LazyFrame) -> pl.DataFrame:
    """page, requests, last, and the `assistants` that fetched it while someone waited."""
    pages = of_purposes(fetches, "ai-user").filter(TOOK_A_PAGE).group_by("page")
    sums = pages.agg(_requests.sum(), pl.max("last"), assistants=pl.col("crawler").unique().sort())
    return _ranked(sums, "page")
