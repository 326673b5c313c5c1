"""A site's pairs, clusters and cliques, and how they lie against its sections."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining import relations
from mining.columns import distinct_counts, places_in
from mining.errors import InputError
from mining.relations import DISTINCT, MEASURES, MIN_SHARE, Cliques, Clusters, Pairs
from mining.sessions import Sessions
from mining.work import Work
from webcares.annotation.terms import terms_among
from webcares.clusters.sections import RARE, TOP_LEVEL, categories_of, with_sections
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making
from webcares.visits.overview import page_counts, visit_count
from webcares.visits.selection import RARE_PAGE, Selection

LEAST_FOR_PARTS = 0.2
"""The modularity from which a cluster is shown in parts. No advice rests on them."""


@dataclass(frozen=True)
class Grouping:
    clusters: pl.DataFrame
    """`cluster` (from 1), `name`, `pages`, `size`, the `sessions` that touch it and their `share`,
    its main `section`, and `agreement`: the share of its pages that are in that section."""
    pages: pl.DataFrame
    """`page`, `cluster`, `name`, `section` and `sessions`; the most visited first."""
    ncut: float
    modularity: float

    @property
    def is_distinct(self) -> bool:
        return self.modularity >= DISTINCT

    def only(self, cluster: int) -> "Grouping":
        if cluster > (count := len(self.clusters)):
            raise InputError(f"There is no cluster {cluster}: these visits give {count}.")
        chosen = pl.col("cluster") == cluster
        return replace(self, clusters=self.clusters.filter(chosen), pages=self.pages.filter(chosen))

    def crossing(self) -> pl.DataFrame:
        """How many pages each cluster has in each section."""
        cells = self.pages.group_by("cluster", "name", "section").agg(size=pl.len())
        return cells.sort("cluster", "size", "section", descending=[False, True, False])

    def strays(self) -> pl.DataFrame:
        """Pages that are apart from most of their section, and outnumbered by another.

        There are none where the clusters are not distinct, since chance may have placed them.
        """
        cells = self.crossing().filter(pl.col("section") != RARE)
        cells = cells.sort("size", descending=True, maintain_order=True)
        cells = cells if self.is_distinct else cells.clear()
        size, section, cluster = pl.col("size"), pl.col("section"), pl.col("cluster")
        apart = cluster != cluster.first().over("section")
        outnumbered = 2 * size <= size.max().over("cluster")
        cells = cells.with_columns(used_with=section.first().over("cluster"))
        cells = cells.filter(apart, outnumbered).select("cluster", "section", "used_with")
        is_front = (section == TOP_LEVEL) | (pl.col("page").str.strip_suffix("/") == section)
        return self.pages.filter(~is_front).join(
            cells, ["cluster", "section"], maintain_order="left"
        )


def searched(selection: Selection) -> Sessions:
    """Its sessions, for a caller that scales up the counts of a sample."""
    with making(Counts.ESTIMATED):
        return selection.sessions()


@cached("Pairing pages")
def pairs_of(selection: Selection, min_share: float = 0.0, work: Work | None = None) -> Pairs:
    return relations.page_pairs(searched(selection), min_share=min_share, work=work)


@cached("Clustering pages")
def named_clusters(
    selection: Selection,
    measure: str = "hr",
    clusters: int | None = None,
    within: float | None = None,
    min_share: float = MIN_SHARE,
    work: Work | None = None,
) -> tuple[Clusters, list[str]]:
    work = work or Work()
    pairs = pairs_of(selection, min_share, work=work.part(0, 0.3))
    cutting = work.part(0.3, 0.9)
    found = relations.cluster(pairs, clusters, measure=measure, within=within, work=cutting)
    return found, names_of(selection, found, work.part(0.9, 1))


def names_of(selection: Selection, found: Clusters, work: Work | None = None) -> list[str]:
    terms = selection.fit_to_show(terms_among(selection, found.pages, work)).select("page", "terms")
    # A page without terms would lend the words of its name, which here say nothing.
    pages = found.pages.cast(pl.String)
    rare = pages.filter(pages.str.contains(RARE_PAGE)).to_frame("page").with_columns(terms=[""])
    return relations.names(found, pl.concat([terms, rare]))


@cached("Clustering pages")
def clusters_of(
    selection: Selection,
    measure: str = "hr",
    clusters: int | None = None,
    within: float | None = None,
    min_share: float = MIN_SHARE,
    work: Work | None = None,
) -> Grouping:
    found, names = named_clusters(selection, measure, clusters, within, min_share, work=work)
    return _grouping(selection, found, names)


@cached("Clustering pages")
def parts_of(
    selection: Selection, cluster: int, work: Work | None = None, **clustering: Any
) -> Grouping | None:
    """The clusters within one cluster, or None if its pages all go together."""
    pages = clusters_of(selection, **clustering).only(cluster).pages["page"]
    pairs = pairs_of(selection, clustering.get("min_share", MIN_SHARE))
    found = relations.cluster(
        pairs.among(pages), measure=clustering.get("measure", "hr"), work=work
    )
    if found.modularity < LEAST_FOR_PARTS:
        return None
    return _grouping(selection, found, names_of(selection, found))


def one_cluster(
    selection: Selection, cluster: int, part: int | None = None, **clustering: Any
) -> Grouping:
    """Only this cluster, or only this part of it."""
    whole = clusters_of(selection, **clustering).only(cluster)
    if not part:
        return whole
    if parts := parts_of(selection, cluster, **clustering):
        return parts.only(part)
    raise InputError(f"Cluster {cluster} has no parts: its pages are all used together.")


def _grouping(selection: Selection, found: Clusters, names: list[str]) -> Grouping:
    visited = with_sections(selection.site, page_counts(selection).select("page", "sessions"))
    labelled = pl.DataFrame(
        {
            "page": found.pages.cast(pl.String),
            "cluster": found.labels + 1,
            "name": pl.Series(names, dtype=pl.String).gather(found.labels),
        }
    )
    pages = labelled.join(visited, "page").sort("sessions", "page", descending=[True, False])
    sessions = searched(selection)
    known = pl.col("section").filter(pl.col("section") != RARE)
    main = known.mode().min().fill_null(RARE)
    summary = pages.group_by("cluster", "name").agg(
        pages="page", size=pl.len(), section=main, agreement=(known == main).mean()
    )
    summary = summary.join(_touching(sessions, pages), "cluster").sort("cluster")
    summary = summary.with_columns(share=pl.col("sessions") / len(sessions))
    if selection.one_in > 1:
        touching = (pl.col("share") * visit_count(selection)).round().cast(pl.Int64)
        summary = summary.with_columns(sessions=touching)
    return Grouping(summary, pages, found.ncut, found.modularity)


def _clusters_of_clicks(sessions: Sessions, pages: pl.DataFrame) -> NDArray[np.int32]:
    """0 for a page that is in none."""
    places = places_in(pages["page"], sessions.pages.cast(pl.String))
    return pages["cluster"].gather(places).fill_null(0).cast(pl.Int32).to_numpy()[sessions.clicks]


def _touching(sessions: Sessions, pages: pl.DataFrame) -> pl.DataFrame:
    counts = distinct_counts(_clusters_of_clicks(sessions, pages), sessions.owners, 0)
    return pl.DataFrame({"cluster": np.arange(len(counts)), "sessions": counts})


def visits_to(selection: Selection, grouping: Grouping) -> Sessions:
    sessions = selection.sessions()
    inside = _clusters_of_clicks(sessions, grouping.pages) > 0
    return sessions.take(np.bincount(sessions.owners[inside], minlength=len(sessions)) > 0)


@cached("Finding cliques")
def cliques_of(
    selection: Selection,
    measure: str = "hr",
    min_weight: float | None = None,
    min_size: int = 3,
    min_share: float = MIN_SHARE,
    work: Work | None = None,
) -> Cliques:
    pairs = pairs_of(selection, min_share, work=work)
    return relations.cliques(pairs, min_weight, measure=measure, min_size=min_size, work=work)


@cached("Comparing measures")
def comparison(
    selection: Selection, min_size: int = 3, min_share: float = MIN_SHARE, work: Work | None = None
) -> pl.DataFrame:
    """The quality of the cliques and of the Ncut clusters that each measure gives by default."""
    work = work or Work()
    pairs = pairs_of(selection, min_share, work=work.part(0, 0.1))
    category = categories_of(selection.site, pairs.pages.filter(pairs.eligible)).__getitem__
    rows: list[tuple[object, ...]] = []
    for number, measure in enumerate(MEASURES):
        part = work.part(0.1 + 0.18 * number, 0.28 + 0.18 * number)
        found = relations.cluster(pairs, measure=measure, work=part)
        rows.append(("Ncut", measure, *relations.quality(found.groups(), pairs, category)))
        try:
            groups = cliques_of(selection, measure, None, min_size, min_share, work=part).groups
        except InputError:  # Too many cliques by this measure; the others still compare.
            rows.append(("Cliques", measure, *[None] * len(relations.Quality._fields)))
        else:
            rows.append(("Cliques", measure, *relations.quality(groups, pairs, category)))
    figures = dict.fromkeys(relations.Quality._fields, pl.Float64) | {"clusters": pl.Int64}
    schema = {"method": pl.String, "measure": pl.String, **figures}
    return pl.DataFrame(rows, schema, orient="row").sort("method", maintain_order=True)


def closest_measure(selection: Selection, min_size: int, min_share: float) -> str | None:
    """The one whose clusters mix and split the site's categories least."""
    rows = comparison(selection, min_size, min_share).filter(method="Ncut").drop_nulls("mean_size")
    return rows["measure"][rows["semantic_dependence"].arg_max() or 0] if len(rows) else None
