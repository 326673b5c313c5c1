"""Two pictures of a whole site. Neither draws an edge, so both stay readable at any size."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from webcares.clusters.grouping import Grouping
from webcares.web.charts import Figure
from webcares.web.names import page_label, title_of
from webcares.web.request import SiteRequest, url_for

MOST_CLUSTERS = 40
MOST_SECTIONS = 14
SMALLEST_TILE = 1 / 500
COLOURS = 9
MAP_SIDE = 105
"""In letters, were the map square."""
FEWEST_LETTERS = 6
ROW_HEIGHT = 30
OTHERS = "others"
WORD = re.compile(r"[^\s-]+-?")


class Tile(NamedTuple):
    id: str
    parent: str
    label: str
    colour: str
    hover: str
    link: str
    visits: int = 0
    outline: str = "$surface/0"


def _shown(grouping: Grouping) -> tuple[pl.DataFrame, list[str]]:
    """The pages of the largest clusters, and their sections, the busiest first."""
    pages = grouping.pages.filter(pl.col("cluster") <= MOST_CLUSTERS)
    visits = pages.group_by("section").agg(pl.col("sessions").sum())
    return pages, visits.sort("sessions", "section", descending=[True, False])["section"].to_list()


def _colour(sections: list[str], section: str, opacity: int) -> str:
    name = sections.index(section) + 1 if section in sections[:COLOURS] else COLOURS + 1
    return f"${name}/{opacity}"


def _fitted(request: SiteRequest, page: str, share: float) -> str:
    """A page's title or file name, in lines about as long as a tile with this share is wide."""
    if (side := MAP_SIDE * share**0.5) < FEWEST_LETTERS:
        return ""
    name = title_of(request, page) or page.rstrip("/").rpartition("/")[2] or page
    name = re.sub(r"\.(html?|php|aspx?)$", "", name)[:120]
    width, most = int(side), max(int(side / 2.6), 1)
    words = (word if len(word) <= width else f"{word[: width - 1]}…" for word in WORD.findall(name))
    lines = textwrap.wrap(" ".join(words), width, max_lines=most, placeholder="…")
    return format_html_join(mark_safe("<br>"), "{}", ((line.replace("- ", "-"),) for line in lines))


def _tiles(
    request: SiteRequest, grouping: Grouping, url_of: Callable[[int], str]
) -> Iterator[Tile]:
    pages, sections = _shown(grouping)
    total = int(pages["sessions"].sum())
    yield Tile("site", "", " ", "$surface", "All clusters", "")
    for (number, name), members in pages.group_by("cluster", "name", maintain_order=True):
        box, url = f"c{number}", url_of(number)
        about: str = format_html("{}<br>{} pages", name, f"{len(members):,}")
        room = max(int(MAP_SIDE * 1.15 * (int(members["sessions"].sum()) / total) ** 0.5), 8)
        title = format_html("<b>{}</b>", _leading_terms(name, room))
        yield Tile(box, "site", title, "$surface", about, url, outline="$muted")
        for (section,), rows in members.group_by("section", maintain_order=True):
            part = f"{box}.{sections.index(section)}"
            about = format_html("{} pages of {}<br>in {}", f"{len(rows):,}", section, name)
            yield Tile(part, box, section, _colour(sections, section, 18), about, url)
            own = max(int((rows["sessions"] >= total * SMALLEST_TILE).sum()), 1)
            for at, (page, visits) in enumerate(rows.head(own).select("page", "sessions").rows()):
                about = format_html("{}<br>{} visits", page_label(request, page, 90), f"{visits:,}")
                label, colour = (
                    _fitted(request, page, visits / total),
                    _colour(sections, section, 32),
                )
                link = url_for(request, "around", centre=page)
                yield Tile(f"{part}.{at}", part, label, colour, about, link, visits)
            if rest := len(rows) - own:
                visits, about = int(rows["sessions"].tail(rest).sum()), f"{rest:,} quieter pages"
                yield Tile(
                    f"{part}.rest",
                    part,
                    f"{rest:,} more" if visits > total / 100 else f"+{rest:,}",
                    "$surface/30",
                    about,
                    url,
                    visits,
                )


def _leading_terms(name: str, room: int) -> str:
    while len(name) > room and ", " in name:
        name = name.rpartition(", ")[0]
    return name


def treemap(request: SiteRequest, grouping: Grouping, url_of: Callable[[int], str]) -> Figure:
    """Clusters hold sections, which hold pages; a page's area is its visits."""
    tiles = _tiles(request, grouping, url_of)
    ids, parents, labels, colours, hovers, links, visits, outlines = zip(*tiles, strict=True)
    trace = {
        "type": "treemap",
        "ids": ids,
        "parents": parents,
        "labels": labels,
        "values": visits,
        "hovertext": hovers,
        "hoverinfo": "text",
        "links": links,
        "marker": {
            "colors": colours,
            "line": {"color": outlines, "width": 1.5},
            "pad": {"t": 19, "l": 3, "r": 3, "b": 3},
            "cornerradius": 4,
        },
        "textfont": {"color": "$text", "size": 11},
        "tiling": {"pad": 3, "squarifyratio": 1.3},
        "pathbar": {"visible": False},
    }
    margin = {"l": 0, "r": 0, "t": 0, "b": 0}
    layout = {"margin": margin, "uniformtext": {"minsize": 9, "mode": "hide"}}
    return {"data": [trace], "layout": layout}


def matrix(request: SiteRequest, grouping: Grouping, kept: dict[str, Any]) -> Figure:
    """A row a cluster and a column a section. A site that is used as built shows a diagonal."""
    pages, busiest = _shown(grouping)
    own = pl.col("section").is_in(busiest[:MOST_SECTIONS])
    pages = pages.with_columns(section=pl.when(own).then("section").otherwise(pl.lit(OTHERS)))
    homes = pages.group_by("section").agg(
        home=pl.col("cluster").mode().min(), size=-pl.len().cast(int)
    )
    sections = homes.sort(pl.col("section") == OTHERS, "home", "size", "section")[
        "section"
    ].to_list()
    cells = replace(grouping, pages=pages).crossing()
    names = cells["name"].unique(maintain_order=True)
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [sections.index(section) for section in cells["section"]],
        "y": cells["cluster"],
        "text": cells["size"],
        "textfont": {"color": "$text", "size": 11},
        "marker": {
            "size": 12 + (ROW_HEIGHT - 10) * (cells["size"] / cells["size"].max()).sqrt(),
            "color": [_colour(busiest, section, 45) for section in cells["section"]],
            "line": {"width": 0},
        },
        "hovertext": [
            f"{size:,} of {section} in {name}" for _, name, section, size in cells.rows()
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
        "links": [url_for(request, "cluster", cluster=one, **kept) for one in cells["cluster"]],
    }

    def axis(labels: Any, first: int, longest: int) -> Figure:
        short = [one if len(one) <= longest else f"{one[: longest - 1]}…" for one in labels]
        ticks = {"tickvals": range(first, first + len(short)), "ticktext": short}
        return ticks | {"fixedrange": True, "showgrid": True, "showline": False}

    layout = {
        "xaxis": axis(sections, 0, 16) | {"side": "top", "range": [-0.5, len(sections) - 0.5]},
        "yaxis": axis(names, 1, 34) | {"range": [len(names) + 0.6, 0.4]},
    }
    return {"data": [trace], "layout": layout, "height": 90 + ROW_HEIGHT * len(names)}
