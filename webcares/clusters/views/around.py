"""One page in the centre, with what is linked and what is used before and after it."""

from typing import Any, NamedTuple

import polars as pl
from django import forms
from django.utils.html import format_html

from webcares.clusters import link_use
from webcares.clusters.page_ranks import page_meant
from webcares.clusters.views import cells
from webcares.sites.access import Need
from webcares.structure.links import links_of
from webcares.visits import browsing
from webcares.visits.views.visits import VISIT_COLUMNS
from webcares.web.forms import Options, page_field
from webcares.web.names import diagram, page_label, tight_label
from webcares.web.request import SiteRequest, url_for
from webcares.web.routes import page, table

ROW_HEIGHT = 28
LONGEST_NAME = 30
TIP = 0.3
"""How far across a wing its lines reach. The names take the rest."""


class Look(NamedTuple):
    colour: str
    dash: str
    symbol: str
    most: int


LOOKS = {
    "used": Look("$1", "solid", "circle", 6),
    "unlinked": Look("$2", "9px,5px", "diamond", 5),
    "unused": Look("$3", "2px,4px", "x-thin-open", 4),
    "unknown": Look("$muted", "9px,4px,2px,4px", "square-open", 2),
    "direct": Look("$1", "solid", "circle", 8),
    "indirect": Look("$2", "9px,5px", "diamond", 8),
}


class Centre(Options):
    centre = page_field("the busiest page", label="Centre on")


class Side(Centre):
    side = forms.ChoiceField(choices=[("before", "before"), ("after", "after")], required=False)


class Step(Options):
    source = forms.CharField(max_length=4000)
    target = forms.CharField(max_length=4000)


@page(
    "around",
    Need.MANAGE,
    section="Structure",
    title="Around a page",
    template="clusters/around.html",
    options=Centre,
    group="Links and use",
    tab=5,
)
def around_page(request: SiteRequest, centre: str) -> dict[str, Any]:
    found = page_meant(request.selection, centre)
    rows = link_use.around(request.selection, found["page"])
    lines = {side: _lines(rows.filter(side=side)) for side in ("before", "after")}
    depth = max(3, *map(len, lines.values()))
    return {
        "centre": found,
        "name": page_label(request, found["page"]),
        "onward": dict(rows.filter(side="after")["relation"].value_counts().iter_rows()),
        "origin": links_of(request.selection).origin,
        "wings": {
            side: _wing(request, shown, rows.filter(side=side), depth, rows["strength"].max())
            for side, shown in lines.items()
        },
        "height": ROW_HEIGHT * depth,
    }


def _lines(rows: pl.DataFrame) -> list[Any]:
    """A wing from top to bottom: each relation's name, then its rows."""
    groups = (
        (kind, rows.filter(relation=kind).head(look.most).rows(named=True))
        for kind, look in LOOKS.items()
    )
    return [line for kind, members in groups if members for line in (kind, *members)]


def _wing(
    request: SiteRequest, lines: list[Any], rows: pl.DataFrame, depth: int, strongest: Any
) -> dict[str, Any] | None:
    if not lines:
        return None
    before = rows["side"][0] == "before"
    outward = "middle left" if before else "middle right"
    top = (1 - len(lines)) / 2
    curves, headings, points = [], [], []
    for number, line in enumerate(lines):
        y = top + number
        if isinstance(line, str):
            label, count = cells.relation_labels(request)[line], (rows["relation"] == line).sum()
            cut = f" · {LOOKS[line].most} of {count:,}" if count > LOOKS[line].most else ""
            text = format_html("<b>{}</b>{}", label, cut)
            place = {"x": TIP, "y": y + 0.1, "xanchor": "right" if before else "left"}
            headings.append(place | {"text": text, "showarrow": False, "font": {"size": 12}})
            continue
        look = LOOKS[line["relation"]]
        width = 1.3 + 7 * (line["strength"] / (strongest or 1)) ** 0.7
        stroke = {"color": f"{look.colour}/70", "dash": look.dash, "width": width}
        path = f"M0,{y / 12} C{TIP * 0.55},{y / 12} {TIP * 0.35},{y} {TIP},{y}"
        curves.append({"type": "path", "path": path, "line": stroke, "layer": "below"})
        points.append(line | {"y": y, "look": look})
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [TIP] * len(points),
        "y": [point["y"] for point in points],
        "text": [_caption(request, point, before) for point in points],
        "textposition": outward,
        "textfont": {"color": "$text", "size": 12},
        "marker": {
            "size": 11,
            "opacity": 1,
            "color": [point["look"].colour for point in points],
            "symbol": [point["look"].symbol for point in points],
            "line": {"width": 1.5, "color": [point["look"].colour for point in points]},
        },
        "hovertext": [_hover(request, point) for point in points],
        "hoverinfo": "text",
        "links": [url_for(request, "around", centre=point["page"]) for point in points],
    }
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "xaxis": hidden | {"range": [1, 0] if before else [0, 1]},
        "yaxis": hidden | {"range": [depth / 2, -depth / 2]},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "shapes": curves,
        "annotations": headings,
        # A click anywhere along a row, on the name too, moves the centre.
        "hovermode": "y",
        "hoverdistance": ROW_HEIGHT // 2,
    }
    return {"data": [trace], "layout": layout}


def _caption(request: SiteRequest, row: dict[str, Any], before: bool) -> str:
    name, count = tight_label(request, row["page"], LONGEST_NAME), f"{row['strength']:,}"
    if before:
        return format_html("{}  <b>{}</b> ", name, count)
    return format_html(" <b>{}</b>  {}", count, name)


def _hover(request: SiteRequest, row: dict[str, Any]) -> str:
    counts = f"{row['sessions']:,} visits with both, {row['followed']:,} by a click"
    return format_html("{}<br>{}", row["page"][:70], counts)


@table(
    "around",
    Need.MANAGE,
    title="Links and use around a page",
    columns=[cells.centring(), cells.RELATION, cells.followed("source"), cells.together("source")],
    options=Side,
    empty="No link and no visit joins a page to this one.",
)
def around(request: SiteRequest, centre: str, side: str) -> pl.DataFrame:
    rows = link_use.around(request.selection, page_meant(request.selection, centre)["page"]).drop(
        "strength"
    )
    return rows.filter(side=side) if side else rows


@table(
    "step-visits",
    Need.MANAGE,
    title="Visits that took a step",
    columns=VISIT_COLUMNS,
    options=Step,
    empty="No visit opened the one page from the other.",
    caption=lambda request, source, target: diagram(request, "paths", [source, target]),
)
def step_visits(request: SiteRequest, source: str, target: str) -> pl.DataFrame:
    return browsing.latest_rows(
        request.site, link_use.visits_following(request.selection, source, target)
    )
