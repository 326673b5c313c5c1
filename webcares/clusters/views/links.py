"""Use against links, for the whole site or one section."""

from typing import Any

import polars as pl
from django import forms
from django.utils.html import format_html, format_html_join

from webcares.clusters import link_survey
from webcares.clusters.link_survey import STATES
from webcares.clusters.views import cells
from webcares.clusters.views.ring import Ring
from webcares.sites.access import Need
from webcares.structure.links import links_of
from webcares.web.columns import Column, Row
from webcares.web.forms import Options
from webcares.web.names import page_label
from webcares.web.request import SiteRequest, url_for
from webcares.web.routes import page, table

MOST_LINES = 120
DRAWN = ("walked", "unwalked", "missing")
MISSING_LABELS = {"crawl": "No link", "referrers": "No link seen", "none": "By a detour"}


class InSection(Options):
    section = forms.CharField(required=False, max_length=4000, widget=forms.HiddenInput)


class InState(InSection):
    state = forms.ChoiceField(label="Use", choices=[("", "any"), *STATES.items()], required=False)


@page(
    "links",
    Need.MANAGE,
    section="Structure",
    title="Whole site",
    group="Links and use",
    template="clusters/links.html",
    options=InSection,
    tab=0,
)
def links_page(request: SiteRequest, section: str) -> dict[str, Any]:
    rows = link_survey.leading(request.selection, section, MOST_LINES)
    totals, ring = link_survey.totals(request.selection, section), Ring(rows)
    origin = links_of(request.selection).origin
    parts = {state: rows.filter(state=state) for state in DRAWN}
    return {
        "origin": origin,
        "missing_label": MISSING_LABELS[origin],
        "within": section,
        "totals": totals,
        "links": totals["walked"] + totals["unwalked"] + totals["quiet"],
        "arcs": ring.arcs,
        "lines": {state: _lines(request, ring, part) for state, part in parts.items()},
    }


def _lines(request: SiteRequest, ring: Ring, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The weakest first, to lie beneath."""
    rows = rows.with_columns(strength=(pl.col("weight") / pl.col("weight").max()) ** 0.7)
    return [
        {
            "path": ring.curve(row["source"], row["target"]),
            "width": f"{0.6 + 4 * row['strength']:.1f}",
            "opacity": f"{0.35 + 0.5 * row['strength']:.2f}",
            "about": f"{page_label(request, row['source'])} → {page_label(request, row['target'])}:"
            f" {row['taken']:,} of {row['visits']:,} visits",
            "url": url_for(request, "around", centre=row["source"]),
        }
        for row in rows.reverse().iter_rows(named=True)
    ]


def _to_visits(row: Row) -> tuple[str, dict[str, Any]] | None:
    if row["state"] == "missing":
        return "visits", {"kind": "sequences", "pages": [row["source"], row["target"]]}
    step = {"source": row["source"], "target": row["target"]}
    return ("table:step-visits", step) if row["taken"] else None


def _caption(request: SiteRequest, section: str, state: str) -> str:
    return f"{STATES.get(state, 'All')}, from {section or 'all pages'}."


@table(
    "link-use",
    Need.MANAGE,
    title="Links and routes",
    columns=[
        cells.centring("source", "From"),
        cells.centring("target", "To"),
        Column(
            "taken",
            "Took\N{NO-BREAK SPACE}it",
            "number",
            _to_visits,
            help=f"{cells.OPENED_FROM} For a route, those that got there at any time later.",
        ),
        Column(
            "visits",
            "Of",
            "number",
            lambda row: ("visits", {"visited": row["source"]}),
            help="All visits to the first page.",
        ),
    ],
    options=InState,
    empty="None.",
    caption=_caption,
)
def link_use(request: SiteRequest, section: str, state: str) -> pl.DataFrame:
    return link_survey.rows_of(request.selection, section, state).drop("weight")


def _count(state: str) -> Column:
    def listed(row: Row) -> tuple[str, dict[str, Any]] | None:
        chosen = {"section": row["section"], "state": state}
        return ("table:link-use", chosen) if row[state] else None

    return Column(state, STATES[state], "number", listed)


def _shares(request: SiteRequest, row: Row) -> str:
    if "share" not in row:
        return "Needs a crawl"
    parts = ((state, row[state]) for state in ("walked", "unwalked", "quiet") if row[state])
    bars = format_html_join("", '<i class="{}" style="flex:{}"></i>', parts)
    return format_html('<span class="link-shares">{}</span>', bars)


@table(
    "section-links",
    Need.MANAGE,
    title="Links by section",
    columns=[
        Column("section", "Section", link=lambda row: ("links", {"section": row["section"]})),
        Column("share", "Its links", cell=_shares),
        *map(_count, STATES),
    ],
    empty="No visit holds two different pages.",
)
def section_links(request: SiteRequest) -> pl.DataFrame:
    return link_survey.by_section(request.selection)


@table(
    "menu-links",
    Need.MANAGE,
    title="Links in menus",
    columns=[
        cells.centring(label="To"),
        Column("pages", "On pages", "number"),
        Column("followed", "Times followed", "number", help="Once for each visit and page."),
    ],
    empty="The crawl found no menus.",
)
def menu_links(request: SiteRequest) -> pl.DataFrame:
    return link_survey.menu_entries(request.selection)
