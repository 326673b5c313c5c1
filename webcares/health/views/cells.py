"""What the tables and charts of Health share."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import polars as pl
from django.template.defaultfilters import filesizeformat
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from mining.health.trends import Span
from webcares.health.lines import MOST_LINES
from webcares.web.charts import Figure
from webcares.web.columns import Column, Row, number
from webcares.web.names import url_line
from webcares.web.request import SiteRequest, url_for

LATEST_DAYS = 30
_SPARK_HEIGHT = 20


def milliseconds(value: float) -> str:
    return f"{value / 1000:,.1f} s" if value >= 1000 else f"{number(value)} ms"


def _formatted(name: str, label: str, show: Callable[[Any], str], help: str) -> Column:
    def cell(request: SiteRequest, row: Row) -> str:
        return "–" if row[name] is None else show(row[name])

    return Column(name, label, "number", cell=cell, help=help)


def bytes_column(name: str = "bytes", label: str = "Bytes") -> Column:
    return _formatted(name, label, filesizeformat, "")


def time_column(name: str, label: str, help: str = "") -> Column:
    return _formatted(name, label, milliseconds, help)


def url_text(url: str) -> str:
    """For a URL that is no working page, and so has no title and no journeys."""
    return format_html('<span class="page" title="{}">{}</span>', url, url_line(url))


def url_column(name: str, label: str, link: Callable[[Row], Any] | None = None) -> Column:
    return Column(name, label, "page", link, lambda request, row: url_text(row[name]))


def few(names: list[str] | None, shown: int = 2) -> str:
    names = names or []
    more = mark_safe("<small>and more</small>") if len(names) > shown else ""
    listed = format_html_join("", "{}", ((url_text(name),) for name in names[:shown]))
    return format_html('<span class="few">{}{}</span>', listed, more) if names else "–"


def _spark(request: SiteRequest, row: Row) -> str:
    if not (counts := row.get("trend")):
        return ""
    scale = _SPARK_HEIGHT / max(counts)
    bars = "".join(
        f"M{place + 0.5} {_SPARK_HEIGHT}v-{max(count * scale, 1):.1f}"
        for place, count in enumerate(counts)
        if count
    )
    return format_html(
        '<svg class="bars" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img"'
        ' aria-label="Requests over time"><path d="{}"/></svg>',
        len(counts),
        _SPARK_HEIGHT,
        bars,
    )


TREND = Column("trend", "Over time", cell=_spark, help="Requests, across the chosen days.")
LINE_COLUMNS = [
    Column("time", "Time", "time"),
    url_column("url", "URL"),
    Column("status", "Status"),
    Column("who", "By", link=lambda row: row["session"] and ("visit", {"id": row["session"]})),
    Column("client", "Client"),
]
LINES_CAPTION = f"At most {MOST_LINES:,} are listed."


def daily_bars(
    request: SiteRequest,
    days: pl.DataFrame,
    value: str,
    span: Span | None,
    route: str,
    /,
    **options: Any,
) -> Figure | None:
    """Each bar opens `route` on its day."""
    if not span or not days[value].sum():
        return None
    links = [url_for(request, route, **options, **{"from": day, "to": day}) for day in days["day"]]
    bars = {
        "type": "bar",
        "x": days["day"],
        "y": days[value],
        "width": 0.8 * 86_400_000,
        "links": links,
    }
    bars |= {
        "marker": {"color": "$1"},
        "hovertemplate": f"%{{x|%-d %b %Y}}: %{{y:,}} {value}<extra></extra>",
    }
    whole_numbers = {"dtick": 1} if max(days[value]) < 6 else {}
    return {"data": [bars], "layout": {"xaxis": day_axis(span), "yaxis": whole_numbers}}


def day_axis(span: Span) -> dict[str, Any]:
    first, last = span
    axis = {"type": "date", "range": [f"{first - timedelta(1)} 12:00", f"{last} 12:00"]}
    return axis | ({"dtick": 86_400_000, "tickformat": "%-d %b"} if (last - first).days < 8 else {})
