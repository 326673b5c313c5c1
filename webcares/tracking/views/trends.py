from functools import partial
from typing import Any

import polars as pl
from django.utils.html import format_html

from mining.tracking import Trends
from webcares.patterns.reach import reach_of
from webcares.patterns.saved import Pattern
from webcares.patterns.views import cells
from webcares.sites.access import Need
from webcares.tracking.trends import sentence, trends
from webcares.tracking.views import lives, timeline
from webcares.tracking.views.life import among_all_visits
from webcares.web.charts import Figure
from webcares.web.columns import Column, Row, day, percent
from webcares.web.names import page_label, tight_label
from webcares.web.request import SiteRequest, is_standalone, url_for
from webcares.web.routes import page, table
from webcares.wording import period_name

CHARTED = 6


@page(
    "changes",
    Need.MANAGE,
    section="Changes",
    title="Rises and falls",
    template="tracking/changes.html",
    tab=0,
)
def changes_page(request: SiteRequest) -> dict[str, Any]:
    found = trends(request.selection)
    context: dict[str, Any] = {"found": found, "reach": reach_of(request.selection)}
    if len(found.frame):
        context["figure"] = _figure(request, found)
        context["largest"] = sentence(found.frame.row(0, named=True), partial(page_label, request))
    if is_standalone(request):
        context["glance"] = lives.glance(request, **lives.Listing({}).values())
    return context


def _figure(request: SiteRequest, found: Trends) -> Figure:
    rows, numbers = found.frame.head(CHARTED).to_dicts(), range(len(found.periods))
    lines = [
        {
            "mode": "lines+markers",
            "name": " → ".join(tight_label(request, page, 30) for page in row["pages"]),
            "x": numbers,
            "y": row["shares"],
            "line": {"dash": "solid" if row["direction"] == "rising" else "dot", "width": 2},
            "marker": {"size": 5},
            "text": [period_name(label) for label in found.labels],
            "hovertemplate": "%{fullData.name}<br>%{text}: %{y:.2%} of visits<extra></extra>",
            "links": [url_for(request, "life", kind="paths", pages=row["pages"])] * len(numbers),
        }
        for row in rows
    ]
    known = found.periods.whole & found.frame["shares"][0].is_not_null().to_numpy()
    return timeline.over_periods(
        request, found.periods, known, lines, yaxis=timeline.SHARES, showlegend=True
    )


def _change(request: SiteRequest, row: Row) -> str:
    style, sign = ("good", "↗") if row["direction"] == "rising" else ("bad", "↘")
    shares = percent(row["before"]), percent(row["after"])
    return format_html('<span class="tag text-nowrap {}">{} {} to {}</span>', style, sign, *shares)


def _since(request: SiteRequest, row: Row) -> str:
    began = period_name(row["period"])
    return f"{began}, until {day(row['until'])}" if row["until"] else began


def _story(request: SiteRequest, row: Row) -> str:
    drawn = cells.drawn(request, row)
    if not row["also"]:
        return drawn
    named = ", ".join(page_label(request, page, 36) for page in row["also"][:3])
    more = f" and {len(row['also']) - 3} more" if len(row["also"]) > 3 else ""
    return format_html(
        '{}<small class="d-block text-secondary-emphasis">With it: {}{}</small>', drawn, named, more
    )


@table(
    "trends",
    Need.MANAGE,
    title="Rises and falls",
    columns=[
        Column("pages", "Page or path", cell=_story),
        Column(
            "after",
            "Share of visits",
            link=lambda row: ("life", {"kind": "paths", "pages": row["pages"]}),
            cell=_change,
        ),
        Column("began", "Since", "day", cell=_since),
        Column(
            "visits",
            "Gained or lost",
            "number",
            cell=lambda _, row: f"{'+' if row['direction'] == 'rising' else '−'}{row['visits']:,}",
            help="Visits above or below the earlier share.",
        ),
        Column(
            "count", "Visits", "number", lambda row: ("visits", among_all_visits(Pattern.of(**row)))
        ),
    ],
    empty="No page or path shows a lasting rise or fall that chance would not explain.",
)
def trend_rows(request: SiteRequest) -> pl.DataFrame:
    return trends(request.selection).frame.with_columns(kind=pl.lit("paths"))
