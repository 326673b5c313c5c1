from typing import TYPE_CHECKING, Any

import click
import polars as pl

from mining import relations
from mining.sessions.lists import read_lists
from webcares.cli.options import form_options, reads_site_or_input
from webcares.cli.output import emit, json_option, progress, say
from webcares.clusters.options import Clustering, Pairing

if TYPE_CHECKING:
    from webcares.visits.selection import Selection

PAGES_SHOWN = 3


@click.command()
@reads_site_or_input
@form_options(Pairing)
@json_option
def pairs(
    selection: "Selection | None",
    sessions_file: str,
    measure: str,
    min_visits: int,
    min_share: float,
    as_json: bool,
) -> None:
    """List the pairs of pages in which the trigger leads to the target, strongest first."""
    with progress("Pairing pages") as work:
        if selection:
            from webcares.clusters.grouping import pairs_of
            from webcares.clusters.link_use import scaled_up

            rows = pairs_of(selection, min_share, work=work).to_polars(measure)
            rows = scaled_up(selection, rows.with_columns(source="trigger"), "sessions")
        else:
            sessions = read_lists(sessions_file)
            rows = relations.page_pairs(sessions, min_share=min_share, work=work).to_polars(measure)
    rows = rows.filter(pl.col("sessions") >= min_visits)
    for_people = ["weight", "sessions", "trigger", "target"]
    emit(rows.select(["trigger", "target", "weight"] if as_json else for_people), as_json)


@click.command()
@reads_site_or_input
@form_options(Clustering, clusters="-k")
@json_option
def clusters(
    selection: "Selection | None", sessions_file: str, as_json: bool, **options: Any
) -> None:
    """Group the pages that are used together, by the normalised cut of their pairs."""
    with progress("Clustering pages") as work:
        if selection:
            from webcares.clusters.grouping import named_clusters

            found, names = named_clusters(selection, **options, work=work)
        else:
            share, k = options.pop("min_share"), options.pop("clusters")
            sessions = read_lists(sessions_file)
            paired = relations.page_pairs(sessions, min_share=share, work=work.part(0, 0.3))
            found = relations.cluster(paired, k, **options, work=work.part(0.3, 1))
            names = relations.names(found)
    schema = pl.Schema({"name": pl.String(), "pages": pl.List(pl.String)})
    rows = pl.DataFrame([names, found.groups()], schema, orient="col")
    if as_json:
        emit(rows.with_columns(ncut=found.ncut), as_json)
    elif names:
        pages = pl.col("pages").list
        emit(rows.select("name", size=pages.len(), busiest=pages.head(PAGES_SHOWN)), as_json)
        say(f"Ncut {found.ncut:.6g}, modularity {found.modularity:.3f}. --json lists every page.")
    if not names:
        say("No two pages with enough visits are used together. --min-share 0 admits all pages.")
