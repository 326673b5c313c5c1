"""Columns and cells that the Structure pages share."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import format_html, format_html_join

from webcares.clusters.link_use import RELATIONS
from webcares.structure.links import links_of
from webcares.web.columns import Column, Row
from webcares.web.names import page_name
from webcares.web.request import SiteRequest, url_for

OPENED_FROM = (
    "Visits in which the second page was opened from the first, as its referrer says: also after"
    " going back, or from a tab left open. In a log without referrers, the page before counts."
)
VISITS = Column("sessions", "Visits", "number", lambda row: ("visits", {"visited": row["page"]}))


def centring(name: str = "page", label: str = "Page") -> Column:
    return Column(name, label, "page", lambda row: ("around", {"centre": row[name]}))


def chips(request: SiteRequest, pages: Sequence[str], most: int) -> str:
    """Each leads to the view that is centred on it."""

    def chip(page: str) -> str:
        name = page_name(request, page, linked=False, css="chip")
        url = url_for(request, "around", centre=page)
        return format_html('<a href="{}">{}</a>', url, name) if url else name

    shown = format_html_join("", "{}", ((chip(page),) for page in pages[:most]))
    if len(pages) > most:
        shown += format_html('<span class="tag">+{}</span>', f"{len(pages) - most:,}")
    return format_html('<span class="chips">{}</span>', shown)


def relation_labels(request: Any) -> dict[str, str]:
    """Referrers show only the links that someone followed, so they can't rule one out."""
    if not hasattr(request, "relation_labels"):
        unsure = {"unlinked": "Used together, no link seen"}
        by_referrers = links_of(request.selection).origin == "referrers"
        request.relation_labels = RELATIONS | (unsure if by_referrers else {})
    return request.relation_labels


def _relation(request: SiteRequest, row: Row) -> str:
    label = relation_labels(request)[row["relation"]] + (" (menu)" if row.get("menu") else "")
    return format_html('<span class="relation {}">{}</span>', row["relation"], label)


RELATION = Column("relation", "Link and use", cell=_relation)


def together(source: str) -> Column:
    def visits(row: Row) -> tuple[str, dict[str, Any]] | None:
        pages = [row[source], row["target"]]
        return ("visits", {"kind": "sequences", "pages": pages}) if row["sessions"] else None

    about = "Visits that hold the first page and, at any time after it, the second."
    return Column("sessions", "Visits with both", "number", visits, help=about)


def followed(source: str) -> Column:
    def visits(row: Row) -> tuple[str, dict[str, Any]] | None:
        step = {"source": row[source], "target": row["target"]}
        return ("table:step-visits", step) if row["followed"] else None

    return Column("followed", "By a click", "number", visits, help=OPENED_FROM)
