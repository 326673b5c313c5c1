"""What each page of a site is about: from its text, the searches that led to it, and the user."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from mining.sessions.urls import glob
from mining.text.queries import searches
from mining.text.words import words_of_urls
from mining.work import Work
from webcares.annotation.editing import edits_by_page
from webcares.jobs import samples
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.sites.models import Site
from webcares.structure import snapshots
from webcares.structure.models import Crawl
from webcares.visits.overview import page_counts
from webcares.visits.selection import Selection, visits_by_day

if TYPE_CHECKING:
    from mining.text.annotation import Annotation
    from mining.text.vectors import Vectors

_TITLE = "Finding each page's terms"
_MOST_QUERIES = 50
_LEAST_SEARCHERS = 3
_MOST_VISITS = 100_000
_QUERY_SECONDS = 14 * 24 * 3600


@cached("Reading search queries")
def queries(site: Site, work: Work | None = None) -> pl.DataFrame:
    """page, query, visitors: of a large site, in its latest days."""
    days = visits_by_day(site).reverse()
    latest = days.filter(pl.col("sessions").cum_sum().shift(fill_value=0) < _MOST_VISITS)["day"]
    selection = Selection(site, latest[-1] if len(latest) < len(days) else None)
    with samples.noting():  # Only their weights depend on how many asked.
        sessions = selection.sessions()
    lines = stored.requests(site, selection.start)
    return searches(lines.filter(pl.col("bin") == "pageview"), sessions)


@cached(_TITLE)
def annotation(site: Site, crawl: Crawl | None, work: Work | None = None) -> Annotation:
    places = [_query_texts(queries(site))]
    if crawl:
        incoming = snapshots.links(crawl).filter(~pl.col("menu")).group_by(page="target")
        anchors = incoming.agg(anchors=pl.col("anchor").unique().str.join("\n"))
        places += [snapshots.texts(crawl), anchors.join(snapshots.live(crawl), "page", "semi")]
    return _annotated(site, places, work)


def terms_among(selection: Selection, pages: pl.Series, work: Work | None = None) -> pl.DataFrame:
    """page, title, terms: what sets each of these pages apart from the others among them.

    Enough to name groups of them, at a cost that does not grow with the crawl's text or the logs.
    """
    site, wanted = selection.site, pl.col("page").is_in(pages.cast(pl.String).implode())
    if crawl := snapshots.latest(site):
        texts = snapshots.texts(crawl, wanted)
    else:
        # Engines hide most queries, so the few that show may be stray ones.
        shared = pl.col("visitors") >= _LEAST_SEARCHERS
        texts = _query_texts(_latest_queries(selection).filter(wanted, shared))
    terms = _annotated(site, [texts], work).terms.filter(wanted).group_by("page").agg(terms="term")
    titles = texts.select("page", "title" if crawl else pl.lit("").alias("title"))
    return terms.join(titles, "page", "left")


def _latest_queries(selection: Selection) -> pl.DataFrame:
    with samples.noting():  # They give names, and no figure.
        sessions = selection.sessions()
    assert sessions.info is not None
    starts = sessions.info["start"].to_numpy()
    first, last = (int(starts.min()), int(starts.max())) if len(starts) else (0, 0)
    lines = stored.requests(selection.site, max(first, last - _QUERY_SECONDS), selection.end)
    return searches(lines.filter(pl.col("bin") == "pageview"), sessions)


def _query_texts(asked: pl.DataFrame) -> pl.DataFrame:
    asked = asked.group_by("page", maintain_order=True).head(_MOST_QUERIES)
    # A query counts more the more people typed it, but never drowns the page's own text.
    often = pl.col("query").repeat_by((pl.col("visitors") + 1).log(2).cast(pl.UInt32))
    return asked.group_by("page").agg(queries=often.list.join("\n").str.join("\n"))


def _annotated(site: Site, places: list[pl.DataFrame], work: Work | None) -> Annotation:
    """From frames of a `page` and some of its texts, and from the user's edits."""
    from mining.text.annotation import Edits, annotate

    edits = {page: edit for page, edit in edits_by_page(site).items() if "*" not in page}
    rules = dict(site.word_rules.values_list("term", "same_as"))
    wishes = Edits(
        synonyms={term: same_as for term, same_as in rules.items() if same_as},
        banned=[term for term, same_as in rules.items() if not same_as],
        added={page: edit.terms for page, edit in edits.items()},
        removed={page: edit.removed for page, edit in edits.items()},
    )
    pages = pl.DataFrame({"page": list(edits)}, {"page": pl.String})
    for place in places:
        pages = pages.join(place, "page", "full", coalesce=True)
    return annotate(pages.sort("page"), wishes, work)


def vectors(site: Site, crawl: Crawl | None) -> Vectors:
    """For `mining.text.vectors.distances`."""
    return annotation(site, crawl).vectors


@cached(_TITLE)
def page_terms(site: Site, work: Work | None = None) -> pl.DataFrame:
    """page, title, terms (best first), category, edited."""
    found = annotation(site, snapshots.latest(site), work=work)
    terms = found.terms.group_by("page").agg(terms="term")
    pages = found.vectors.pages.to_frame("page").join(terms, "page", "left", maintain_order="left")
    return _described(site, pages)


def _described(site: Site, pages: pl.DataFrame) -> pl.DataFrame:
    page = pl.col("page")
    return pages.select(
        page,
        title=page.replace_strict(snapshots.titles(site), default="", return_dtype=pl.String),
        terms=pl.col("terms").fill_null([]),
        category=page.replace_strict(categories(site), default=None, return_dtype=pl.String),
        edited=page.is_in(list(edits_by_page(site))),
    )


def known_pages(site: Site) -> pl.Series:
    """Those of the logs and of the latest crawl."""
    crawled = [snapshots.live(crawl)["page"]] if (crawl := snapshots.latest(site)) else []
    return pl.concat([page_counts(Selection(site))["page"], *crawled]).unique().alias("page")


def categories(site: Site) -> dict[str, str]:
    """By page. A page's own beats a pattern's, and a longer pattern a shorter one."""
    given = {page: edit.category for page, edit in edits_by_page(site).items() if edit.category}
    found: dict[str, str] = {}
    if patterns := sorted((page for page in given if "*" in page), key=len):
        pages = known_pages(site)
        for pattern in patterns:
            found |= dict.fromkeys(
                pages.filter(pages.str.contains(glob(pattern))), given.pop(pattern)
            )
    return found | given


@cached(_TITLE)
def _searchable(site: Site, work: Work | None = None) -> pl.DataFrame:
    annotated = page_terms(site, work=work)
    patterns = pl.Series("page", list(edits_by_page(site)), pl.String)
    rest = pl.concat([known_pages(site), patterns]).unique().sort().to_frame()
    rest = rest.join(annotated, "page", "anti", maintain_order="left")
    rest = rest.with_columns(terms=pl.lit(None, pl.List(pl.String)))
    pages = pl.concat([annotated, _described(site, rest)])
    views = page_counts(Selection(site))
    viewed = pl.col("page").replace_strict(views["page"], views["pageviews"], default=0)
    pages = pages.sort(pl.col("terms").list.len() > 0, viewed, descending=True, maintain_order=True)
    own = dict(site.page_edits.exclude(category="").values_list("page", "category"))
    pages = pages.with_columns(
        category=pl.col("page").replace_strict(own, default=pl.col("category"))
    )
    return pages.with_columns(
        name=pl.concat_str("title", "page", words_of_urls(pages["page"]), separator=" "),
        about=pl.concat_str(
            pl.col("terms").list.join(" "), "category", separator=" ", ignore_nulls=True
        ),
    )


def page_totals(site: Site) -> dict[str, int]:
    """How many pages are `known`, `described` by terms, and `edited`."""
    described = (pl.col("terms").list.len() > 0).sum()
    counts = _searchable(site).select(known=pl.len(), described=described)
    return counts.row(0, named=True) | {"edited": site.page_edits.count()}


def search_pages(site: Site, text: str = "") -> pl.DataFrame:
    """As `page_terms`, for all pages that hold each word. Those named after one, and
    then the most viewed, come first."""
    pages, score = _searchable(site), pl.lit(0)
    name, about = (pl.col(column).str.to_lowercase() for column in ("name", "about"))
    for word in text.lower().split():
        in_name = name.str.contains(word, literal=True)
        pages = pages.filter(in_name | about.str.contains(word, literal=True))
        score += in_name.cast(pl.Int32)
    ranked = pages.with_columns(score=score).sort("score", descending=True, maintain_order=True)
    return ranked.drop("name", "about", "score")


@cached(_TITLE)  # since reading back all terms of a large site takes seconds
def terms_of(site: Site, page: str, work: Work | None = None) -> pl.DataFrame:
    """term, weight, places: why a page has the terms that it has."""
    return annotation(site, snapshots.latest(site), work=work).terms.filter(page=page).drop("page")
