"""The report: the pages' own sections, and all that they need, in one file."""

import base64
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, cast

import polars as pl
from django.contrib.staticfiles import finders
from django.http import HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import content_disposition_header, urlencode
from django.utils.safestring import SafeString, mark_safe

import webcares.clusters.views  # These declare the pages whose sections it takes.
import webcares.patterns.views
import webcares.tracking.views
import webcares.traffic.views
import webcares.visits.views  # noqa: F401
from mining.errors import InputError
from mining.work import Work
from webcares.findings import search
from webcares.findings.views import cards
from webcares.jobs import samples
from webcares.jobs.cache import cached
from webcares.jobs.side_by_side import side_by_side
from webcares.jobs.waiting import leave_to_a_worker
from webcares.logs import stored
from webcares.reports import summary
from webcares.reports.privacy import LEAST_VISITORS, Shareable
from webcares.sites.access import Need
from webcares.sites.models import Site
from webcares.visits.overview import visit_count, visit_table
from webcares.visits.selection import Selection
from webcares.web.request import SiteRequest
from webcares.web.routes import PAGES, page

TITLE = "Writing the report"
FINDINGS_SHOWN = 12
PATTERN_KINDS = ("paths", "sequences", "sets", "trees")
NAME, SUMMARY = "Name", "Summary"
CHAPTERS = {
    "Overview": "Who came, from where, and to which pages",
    "Findings": "All that is worth doing",
    "Health": "What is broken or slow",
    "Journeys": "How people move through the site",
    "Patterns": "The routes that recur",
    "Clusters": "Pages that are used together",
    "Changes": "What is rising and falling",
}
# chapter: the (page, its section, its options) that it is made of. They are begun in this order.
SECTIONS: dict[str, list[tuple[str, str, dict[str, str]]]] = {
    "Patterns": [
        ("patterns", "patterns/patterns_section.html", {"kind": kind, "top": "8"})
        for kind in PATTERN_KINDS
    ],
    "Clusters": [("structure", "clusters/structure_section.html", {})],
    "Changes": [("changes", "tracking/changes_section.html", {})],
    "Journeys": [
        ("journeys", "visits/flow_section.html", {}),
        ("habits", "visits/habits_section.html", {}),
    ],
    "Overview": [("overview", "traffic/overview_section.html", {})],
}
OWN_STYLES = "theme layout components findings visits patterns clusters report"
STYLES = ["vendor/bootstrap.min.css", *(f"css/{name}.css" for name in OWN_STYLES.split())]
SCRIPTS = ["plotly.min.js", "js/charts.js", "js/journeys.js", "js/report.js"]


@dataclass
class Standalone:
    """All that the pages' sections get in a report, where there is no user and no server."""

    site: Site
    selection: Shareable
    GET: QueryDict = field(default_factory=QueryDict)
    """A section's options, where its tables look for them."""
    granted = frozenset({Need.MANAGE, Need.READ})
    standalone = True


def _section(selection: Shareable, name: str, template: str, options: dict[str, str]) -> str:
    setting: Any = Standalone(selection.site, selection, QueryDict(urlencode(options)))
    form = PAGES[name].options(options)
    with samples.noting():
        try:
            context = PAGES[name].function(setting, **form.values())
        except InputError as error:  # such as too few days to track; the other sections still stand
            return render_to_string("components/problem.html", {"problem": error})
        html = render_to_string(template, {"form": form, "request": setting} | context)
        return _remark(samples.weakest()) + html


def _remark(sampling: samples.Sampling | None) -> str:
    return format_html('<p class="notice sample">{}</p>', sampling) if sampling else ""


def _borrowed(selection: Shareable, title: str, work: Work) -> dict[str, str]:
    """What a chapter takes from the pages."""
    work.report(0, f"{TITLE}: {title.lower()}")
    return {title: "".join(_section(selection, *one) for one in SECTIONS[title])}


def _own(selection: Shareable, work: Work) -> dict[str, str]:
    """What only the report has, by the chapter that it ends."""
    setting: Any = Standalone(selection.site, selection)
    with samples.noting():
        everything = search.findings_of(selection.private, work=work.part(0, 0.8))
        remark = _remark(samples.weakest())
        everything = search.still_open(selection.site, everything)
        found = selection.fit_to_tell(everything)
        findings = cards.section(setting, found[:FINDINGS_SHOWN])
        findings |= {"total": len(found), "withheld": len(everything) - len(found)}
        own = {
            SUMMARY: ("reports/summary.html", summary.first_page(selection, found), remark),
            "Findings": ("reports/findings.html", findings, remark),
            "Overview": ("reports/searches.html", {}, ""),
            "Health": ("reports/health.html", summary.health(selection), ""),
        }
        return {
            title: render_to_string(template, context | {"request": setting}) + ending
            for title, (template, context, ending) in own.items()
        }


@cached(TITLE)
def _chapters(selection: Shareable, marks: list[str], work: Work | None = None) -> dict[str, str]:
    """With the site's `NAME` and the `SUMMARY`. The `marks` only key the cache."""
    if selection.has_too_many:
        leave_to_a_worker()
    parts = [partial(_own, selection), *(partial(_borrowed, selection, one) for one in SECTIONS)]
    with timezone.override(selection.site.zone):
        own, *borrowed = side_by_side(selection.site, parts, work or Work())
    return {NAME: selection.title} | {
        title: "".join(part.get(title, "") for part in (*borrowed, own))
        for title in (SUMMARY, *CHAPTERS)
    }


def chapters_of(selection: Selection, work: Work | None = None) -> dict[str, str]:
    marks = [f"{mark.key} {mark.state} {mark.day}" for mark in selection.site.marks.all()]
    return _chapters(Shareable.made_of(selection), marks, work=work)


def _static(name: str) -> str:
    return Path(cast(str, finders.find(name))).read_text("utf-8")


def _inlined(names: list[str]) -> SafeString:
    """Our own files and Plotly, with nothing in them that could end the element early."""
    text = re.sub(r"/\*# sourceMappingURL=.*?\*/", "", "\n".join(map(_static, names)))
    return mark_safe(re.sub(r"(?i)<(?=/script|/style|!--)", r"\\x3C", text))


def report_of(selection: Selection, work: Work | None = None) -> str:
    """One HTML file that needs no server and no network, and is safe to pass on."""
    if not visit_count(selection):
        raise InputError("There are no visits of people to report on.")
    ends = visit_table(selection, "start").select(first=pl.min("start"), last=pl.max("start"))
    starts, site = ends.collect().row(0), selection.site
    chapters = chapters_of(selection, work)
    first, last = (datetime.fromtimestamp(starts[n], UTC).astimezone(site.zone) for n in (0, -1))
    context = {
        "name": chapters[NAME],
        "zone": site.timezone,
        "simulated": site.simulated,
        "first": first.date(),
        "last": last.date(),
        # A segment's own words may name an address or a rare page.
        "segmented": bool(selection.segment),
        "summary": mark_safe(chapters[SUMMARY]),
        "chapters": [
            (title, about, mark_safe(chapters[title])) for title, about in CHAPTERS.items()
        ],
        # The warning's own words name the proxies.
        "proxied": stored.proxy_warning(site) is not None,
        "has_gaps": any(end > starts[0] and start < starts[-1] for start, end in stored.gaps(site)),
        "least": LEAST_VISITORS,
        "icon": base64.b64encode(_static("icon.svg").encode()).decode(),
        "styles": _inlined(STYLES),
        "theme": _inlined(["js/theme.js"]),
        "scripts": _inlined(SCRIPTS),
    }
    return render_to_string("reports/report.html", context)


@page(
    "report", Need.MANAGE, section="Overview", title="Report", template="reports/page.html", tab=9
)
def report_page(request: SiteRequest) -> dict[str, Any]:
    """Shows the progress while the report is written, so that the download is instant."""
    chapters_of(request.selection)
    return {"chapters": CHAPTERS, "least": LEAST_VISITORS}


@page("report-file", Need.MANAGE, section="Overview", title="Report")
def report_file(request: SiteRequest) -> HttpResponse:
    selection = request.selection
    parts = [selection.site.slug, "report", selection.first, selection.last]
    name = content_disposition_header(True, "-".join(str(part) for part in parts if part) + ".html")
    return HttpResponse(report_of(selection), headers={"Content-Disposition": name})
