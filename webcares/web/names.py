"""How a page and a pattern are shown, wherever they appear."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from django.conf import settings
from django.utils.html import format_html, format_html_join
from django.utils.module_loading import import_string
from django.utils.safestring import SafeString, mark_safe

from mining.sessions import OUTSIDE
from webcares.web.request import url_for

JOINTS = {"sets": ("+", "and"), "sequences": ("⇢", "later"), "paths": ("→", "then")}
# The steps of a route or a funnel that are no pages.
DEEDS = {"goal": "⚑ Goal", "posted": "Sent", "fetched": "Fetched"}
EMPTY = SafeString()
LONG_QUERY, KEPT_END = 30, 8


def title_of(request: Any, page: str) -> str:
    """The page's title, or "" if no crawl has found one."""
    return import_string(settings.PAGE_TITLES)(request.site).get(page, "")


def shortened(label: str, longest: int) -> str:
    """Its middle goes, since names and paths tend to differ at the end."""
    half = longest // 2
    return label if len(label) <= longest else f"{label[: half - 1]}…{label[-half:]}"


def page_label(request: Any, page: str, longest: int = 48) -> str:
    """Plain and short, for charts and sentences."""
    label = title_of(request, page) or page.replace(OUTSIDE, "from ", page.startswith(OUTSIDE))
    return shortened(label, longest)


def _is_mostly_query(url: str) -> bool:
    """Such URLs often end alike, as `/?id=49&option=com_content&view=article` and its siblings."""
    path, _, query = url.partition("?")
    return "&" in query and len(query) > max(len(path), LONG_QUERY)


def url_line(url: str, tag: str = "b") -> SafeString:
    """The last line of a `.page`. If room is short its beginning gives way, or a query's middle."""
    if not _is_mostly_query(url):
        return format_html("<{0}>{1}</{0}>", tag, url)
    parts = url[:-KEPT_END], url[-KEPT_END:]
    return format_html('<{0} class="query"><span>{1}</span>{2}</{0}>', tag, *parts)


def tight_label(request: Any, page: str, longest: int) -> str:
    """A page's label or, of a bare URL, its end, which says most."""
    is_path = page.startswith("/") and not _is_mostly_query(page)
    if is_path and len(page) > longest and not title_of(request, page):
        return f"…{page[1 - longest :]}"
    return page_label(request, page, longest)


def page_name(request: Any, page: str, *, linked: bool = True, css: str = "") -> SafeString:
    if page.startswith(OUTSIDE):
        host = page.removeprefix(OUTSIDE)
        return format_html('<span class="page outside {}">from {}</span>', css, host)
    kind, _, what = page.partition(":")
    if kind in DEEDS:
        return format_html('<span class="page deed {}">{}</span>', css, f"{DEEDS[kind]} {what}")
    title = title_of(request, page)
    name = format_html("<b>{}</b>{}", title, url_line(page, "small")) if title else url_line(page)
    if url := linked and url_for(request, "journeys", page=page):
        return format_html('<a class="page {}" href="{}" title="{}">{}</a>', css, url, page, name)
    return format_html('<span class="page {}" title="{}">{}</span>', css, page, name)


def diagram(
    request: Any,
    kind: str,
    pages: Sequence[str],
    depths: Sequence[int] | None = None,
    *,
    marked: Collection[str] = (),
    unlinked: Collection[tuple[str, str]] = (),
) -> SafeString:
    """A pattern, drawn. `marked` pages stand out, and so do the `unlinked` steps."""

    def chip(page: str) -> SafeString:
        return page_name(request, page, css="chip marked" if page in marked else "chip")

    def joint(step: tuple[str, str], sign: str, word: str) -> SafeString:
        if step in unlinked:
            return mark_safe('<span class="joint unlinked">no link →</span>')
        return (
            format_html('<span class="joint" title="{}">{}</span>', word, sign) if sign else EMPTY
        )

    if kind != "trees":
        steps = [(EMPTY, chip(page)) for page in pages[:1]]
        steps += [(joint(step, *JOINTS[kind]), chip(step[1])) for step in pairwise(pages)]
        drawn = format_html_join("", '<span class="step">{}{}</span>', steps)
        return format_html('<span class="pattern">{}</span>', drawn)
    parts: list[str] = []
    ancestors: list[str] = []
    for page, depth in zip(pages, depths or range(len(pages)), strict=True):
        closed = len(ancestors) - depth
        parts.append("</li></ul>" * (closed - 1) + "</li>" if closed > 0 else "<ul>")
        del ancestors[depth:]
        missing = joint((ancestors[-1], page), "", "") if ancestors else EMPTY
        parts.append(f'<li><span class="step">{missing}{chip(page)}</span>')
        ancestors.append(page)
    return mark_safe(f'<div class="tree">{"".join(parts)}{"</li></ul>" * len(ancestors)}</div>')
