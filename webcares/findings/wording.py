"""A finding as a sentence, and what to do about it.

All that is not our own text passes through `name`, which turns a page into its label.
"""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl
from django.template.defaultfilters import filesizeformat

from mining.findings import Finding
from mining.findings.model import CHANGE_KINDS, ERROR_KINDS
from webcares.findings import change_wording, error_wording
from webcares.findings.phrases import Name, day, or_elsewhere, spelled, when
from webcares.sites.models import Site
from webcares.structure import snapshots
from webcares.visits import overview
from webcares.visits.selection import Selection
from webcares.wording import counted

SCHEMA: dict[str, Any] = {"kind": pl.String, "pages": pl.List(pl.String), "sessions": pl.Int64}
SCHEMA |= dict.fromkeys(("summary", "advice", "id"), pl.String)
SCHEMA |= {"since": pl.Date, "until": pl.Date, "cause": pl.String}
ENOUGH_VISITS = 1000


def titled(site: Site) -> Callable[[str], str]:
    """For plain text: a page's title in quotation marks, or else its URL."""
    titles = snapshots.titles(site)
    return lambda page: f"“{titles[page]}”" if page in titles else page


def _time(milliseconds: float) -> str:
    rough = float(f"{milliseconds:.2g}")  # the totals know it no better
    return f"{rough / 1000:,.1f} s" if rough >= 1000 else f"{rough:.0f} ms"


def summary(finding: Finding, name: Name = str) -> str:
    """It names a sample itself, since it travels alone, as in a message."""
    one_in = finding.facts.get("one_in", 1)
    return _summary(finding, name) + f" (Estimated from 1 in {one_in} visitors.)" * (one_in > 1)


def _summary(finding: Finding, name: Name) -> str:
    if finding.kind in ERROR_KINDS:
        return error_wording.summary(finding, name)
    if finding.kind in CHANGE_KINDS:
        return change_wording.summary(finding, name)
    facts, visits = finding.facts, counted(finding.sessions, "visit")
    first, last = name(finding.pages[0]), name(finding.pages[-1])
    others = facts.get("urls", 1) - 1
    match finding.kind:
        case "slower":
            along = f" {spelled(others, 'other page').capitalize()} slowed with it." * bool(others)
            return (
                f"{first} {'took' if finding.until else 'has taken'} {_time(facts['after'])} "
                f"instead of {_time(facts['before'])} {when(finding)}. "
                f"{'About ' * facts['call']}{visits} waited for it.{along}"
            )
        case "exposed":
            files = f"{first}, which looks like a log or a backup,"
            if others:
                more = spelled(others, "other file")
                files = f"{first} and {more}, which look like logs or backups,"
            gave = "gave" if finding.until else "has given"
            return (
                f"The server {gave} out {files} {when(finding)}: "
                f"{counted(facts['requests'], 'request')}, {filesizeformat(facts['bytes'])} in all."
            )
        case "guessing":
            return (
                f"Robots sent the login form at {first} about {facts['requests']:,} times "
                f"{when(finding)}, in bursts on {spelled(facts['days'], 'day')}."
            )
        case "uncrawled":
            assert finding.cause
            more = f" and {spelled(others, 'other page')}" * bool(others)
            return (
                f"{finding.cause.value} never fetched {first}{more} in these days, "
                f"although it took {counted(facts['taken'], 'page')} of the site."
            )
        case "missing-link":
            went = f"{visits} went from {first} to {last} in {spelled(facts['clicks'], 'click')}"
            if finding.until:
                return f"{went}, until {day(finding.until)}. Since then a link has led there."
            return f"{went}. A link would save {counted(facts['saved'], 'click')}."
        case "backtrack":
            return f"{visits} tried {first}, went back, and then found {last}."
        case "orphan":
            return f"{visits} saw {first}, although no page links to it."
        case "unvisited":
            linking = name(finding.via[0]) + or_elsewhere(finding, "page")
            return f"Nobody opened {first}, although {visits} saw a link to it on {linking}."
        case "unused-link":
            few = f"only {facts['followed']:,}" if facts["followed"] else "none"
            return f"Of {visits} to {first}, {few} followed its link to {last}."
    ahead = " Many of those who go on reach a goal." * facts["goal_ahead"]
    return (
        f"{visits} ended at {first}: {facts['share']:.0%} of those that clicked through to it, "
        f"against {facts['usual']:.0%} on pages like it.{ahead}"
    )


def advice(finding: Finding, name: Name = str) -> str:
    if finding.is_mended:
        return "Nothing more. Mark it as done to see how much it helped."
    if finding.kind in ERROR_KINDS:
        return error_wording.advice(finding, name)
    if finding.kind in CHANGE_KINDS:
        return change_wording.advice(finding, name)
    first, last = name(finding.pages[0]), name(finding.pages[-1])
    match finding.kind:
        case "slower" if finding.facts.get("site_wide"):
            return "Look at what these pages share: the server's load, the database, or a cache."
        case "slower":
            return "Look at what was released that day, and at the queries and calls that it makes."
        case "exposed":
            return (
                "Open it without logging in. If you can, so can anyone: move it out of the site's "
                "folder, and check what it tells of your visitors and your passwords."
            )
        case "guessing":
            return (
                "They are probably guessing passwords. Limit the tries from each address, "
                "turn on two-factor login, and check the accounts for any that you don't know."
            )
        case "uncrawled":
            return (
                "If they should be found, list them in the sitemap and link them from busy pages."
            )
        case "missing-link":
            return f"Add a link to {last} on {first}."
        case "backtrack" if finding.facts["linked"]:
            return f"People miss the link to {last} on {first}. Make it easier to see."
        case "backtrack":
            return (
                f"Link to {last} from {first}, "
                f"or word the links on {name(finding.via[0])} so that people can tell them apart."
            )
        case "orphan":
            return "If it is still wanted, link to it. If it is out of date, redirect it."
        case "unvisited":
            return "Unless the page is newer than the logs, say in the link what it offers."
        case "unused-link":
            return "Reword the link, move it up, or remove it."
    return "Offer the next step on the page, as the pages like it do."


def table_of(findings: Iterable[Finding], name: Name = str) -> pl.DataFrame:
    """For the command, exports and the API."""
    rows = [
        {
            "kind": one.kind,
            "pages": list(one.pages),
            "sessions": one.sessions,
            "summary": summary(one, name),
            "advice": advice(one, name),
            "id": one.key,
            "since": one.since,
            "until": one.until,
            "cause": one.cause and str(one.cause),
        }
        for one in findings
    ]
    return pl.DataFrame(rows, SCHEMA)


def limit_of(selection: Selection) -> str:
    """Which kinds could not be looked for, and why."""
    if crawl := snapshots.latest(selection.site):
        return "" if crawl.complete else "The crawl was cut short, so it shows no orphans."
    if overview.has_referrers(selection.site):
        return "Orphans, unvisited pages and unused links need a crawl of the site."
    return (
        "These logs hold no referrers, so they show no sources. "
        "Missing and unused links, orphans and unvisited pages need a crawl of the site."
    )


def too_few(selection: Selection) -> str:
    """Says so if there are too few visits for most kinds, and what is known all the same."""
    visits = overview.visit_count(selection)
    if visits >= ENOUGH_VISITS:
        return ""
    return (
        f"With {counted(visits, 'visit')}, there are too few to say much about routes and trends, "
        f"which take about {ENOUGH_VISITS:,}. Errors and slow pages show from the first few."
    )
