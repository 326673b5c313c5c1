"""Errors that people met, as findings: one for each URL, or for all that share a cause."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from mining.findings.model import LEAST_VISITORS, Cause, Finding
from mining.findings.timeline import Timeline, episode
from mining.health.totals import GONE
from mining.significance import two_proportions

MOST_URLS = 300
MOST_NAMED = 10
FEWEST_VISITS = 3
FEWEST_VISITORS, ALWAYS_ENOUGH, VISITS_A_VISITOR = 2, 10, 1000
"""It takes a visitor for so many of the site's visits, within these bounds."""
NEARLY_ALL = 0.8
BY_CHANCE = 0.01
SILENCE = 8
"""It is over once so many more errors would have been due."""
SAME_CAUSE = 3
"""So many URLs that begin to fail on one day are one finding."""
NOT_ALLOWED = (403, 429)
OF_A_CALL = 0.1
"""A call that fails may spoil a page, or be only a counter's."""
EMBEDDED = ("image", "script", "style", "font")
FEW_OF_ITS_VIEWS = 0.25

_status = pl.col("status")
FAMILY = (
    pl.when(_status >= 500)
    .then(pl.lit("server"))
    .when(_status.is_in(GONE))
    .then(pl.lit("gone"))
    .otherwise(pl.lit("refused"))
    .alias("family")
)


@dataclass(frozen=True, eq=False)
class Errors:
    """What Health knows."""

    urls: pl.DataFrame
    """The rows of `mining.health.errors.failing` that are not folded."""
    met: pl.DataFrame
    """Their rows of the total `failed_visits`."""
    served: pl.LazyFrame
    """The total of that name."""
    outages: pl.Series
    """The days on which many URLs met a server error."""
    has_referrers: bool = True


def error_findings(errors: Errors, days: Timeline) -> list[Finding]:
    """Time is linear in the errors that people met."""
    met = errors.met.with_columns(FAMILY)
    on_such_a_day = pl.col("day").is_in(errors.outages.implode()) & (pl.col("family") == "server")
    # A URL that fails on other days too has a fault of its own.
    went_down = on_such_a_day & (on_such_a_day.mean().over("target", "family") > 0.5)
    found = _outages(met.filter(went_down), errors, days)
    met = met.filter(~went_down)

    least = np.clip(days.visits.sum() // VISITS_A_VISITOR, FEWEST_VISITORS, ALWAYS_ENOUGH)
    keys = ["target", "family"]
    by_url = errors.urls.with_columns(FAMILY).unique(keys, keep="first", maintain_order=True)
    urls = met.group_by(keys).agg(visitors=pl.col("visitor").n_unique()).join(by_url, keys)
    urls = urls.filter((pl.col("visitors") >= FEWEST_VISITORS) | pl.col("in_crawl"))
    urls = urls.sort("visitors", *keys, descending=True).head(MOST_URLS)
    met_of = met.join(urls, keys, "semi").partition_by(keys, as_dict=True)
    is_failing = pl.col("target").is_in(urls["target"].implode())
    served = errors.served.filter(is_failing, ~pl.col("redirects")).collect()
    served_of = served.partition_by("target", as_dict=True)
    faults = []
    for url in urls.iter_rows(named=True):
        worked = served_of.get((url["target"],), served.clear())
        fault = _Fault(url, met_of[url["target"], url["family"]], worked, days)
        finding = fault.finding(errors.has_referrers)
        is_sure = url["in_crawl"] or fault.broke
        if finding and (is_sure or _is_common(finding, least)):
            faults.append(finding)
    return found + _with_optional_images(_each_cause_once(faults, met), errors.served)


def _is_common(one: Finding, least_visitors: int) -> bool:
    return bool(one.sessions >= FEWEST_VISITS and one.facts["visitors"] >= least_visitors)


def _with_optional_images(faults: list[Finding], served: pl.LazyFrame) -> list[Finding]:
    """An image that few of a page's viewers ask for may be behind a link, and not on the page."""
    images = [one for one in faults if one.kind == "missing-file" and one.facts["type"] == "image"]
    if not images:
        return faults
    pages = served.filter(pl.col("target").is_in([one.via[0] for one in images])).collect()

    def marked(one: Finding) -> Finding:
        during = pl.col("day").is_between(one.since, one.until or pl.col("day").max())
        views = int(pages.filter(during, target=one.via[0])["views"].sum())
        return replace(one, facts=one.facts | {"optional": one.sessions < FEW_OF_ITS_VIEWS * views})

    return [marked(one) if one in images else one for one in faults]


def behind(met: pl.DataFrame, one: Finding) -> pl.DataFrame:
    """The rows of `failed_visits` that a finding counts. A visit may have several."""
    rows = met.filter(one.facts["family"] == FAMILY, pl.col("day") >= one.since)
    rows = rows.filter(pl.col("day") <= one.until) if one.until else rows
    return rows if one.facts.get("site_wide") else rows.filter(pl.col("target").is_in(one.urls))


def _commonest(values: pl.Series) -> tuple[Any, int]:
    """The value, and how often it occurs."""
    counts = values.drop_nulls().alias("value").value_counts()
    best = counts.sort("count", "value", descending=[True, False])
    return best.row(0) if len(best) else (None, 0)


def _counted(one: Finding, met: pl.DataFrame) -> Finding:
    rows = behind(met, one)
    visits, cause = rows["stay"].n_unique(), Cause("status", str(_commonest(rows["status"])[0]))
    facts = one.facts | {"visitors": rows["visitor"].n_unique()}
    # One person's many visits weigh little more than one.
    weight = min(visits, 3 * facts["visitors"]) * (OF_A_CALL if facts.get("type") == "call" else 1)
    return replace(one, sessions=visits, weight=weight, facts=facts, cause=cause)


def _outages(met: pl.DataFrame, errors: Errors, days: Timeline) -> list[Finding]:
    """One for each run of days."""
    run = (pl.col("day").diff().dt.total_days().fill_null(0) > 1).cum_sum()
    found = []
    for _, rows in met.sort("day").group_by(run, maintain_order=True):
        urls = rows.group_by("target").len().sort("len", "target", descending=[True, False])
        states = errors.urls.filter(_status >= 500).join(urls, "target", "semi")["state"]
        first, last = rows["day"][0], rows["day"][-1]
        is_over = 2 * (states == "failing").sum() < len(states) or days.place(last) < len(days) - 2
        facts = {"family": "server", "site_wide": True, "urls": len(urls), "broke": True}
        pages = tuple(urls["target"].head(MOST_NAMED))
        one = Finding("failing", pages, 0, 0, facts, since=first, until=last if is_over else None)
        found.append(_counted(one, errors.met))
    return found


@dataclass(frozen=True, eq=False)
class _Fault:
    """One URL's errors of one family, beside the times that it was served."""

    url: dict[str, Any]
    met: pl.DataFrame
    served: pl.DataFrame
    days: Timeline

    @cached_property
    def bad(self) -> np.ndarray:
        return self.days.counts(self.met["day"])

    @cached_property
    def good(self) -> np.ndarray:
        """About how many visits it served on each day."""
        rows = self.served.filter("sends") if self.url["type"] == "form" else self.served
        if self.url["type"] == "page":
            return self.days.counts(rows["day"], rows["views"])
        visits_a_request = self.url["visits"] / self.url["requests"]
        return self.days.counts(rows["day"], rows["requests"]) * visits_a_request

    @cached_property
    def during(self) -> slice:
        """The days of its worst spell or, if that holds few of its errors, of them all."""
        tries, worst = self.bad + self.good, self.bad.argmax()
        spell = episode(self.bad, tries, self.bad[worst] / tries[worst] / 4)
        failed = np.flatnonzero(self.bad)
        if self.bad[spell].sum() < self.bad.sum() / 2:
            return slice(failed[0], failed[-1] + 1)
        # It may have begun late on the day before, or have come back since.
        start = spell.start - int(spell.start - 1 in failed and spell.start - 2 not in failed)
        goes_on = self.url["state"] == "failing"
        return slice(start, failed[-1] + 1 if goes_on else spell.stop)

    @property
    def share(self) -> float:
        """Of the tries on its days, but for those on which it broke and came back."""
        came_back = self.url["state"] != "failing"
        inner = slice(self.during.start + 1, self.during.stop - came_back)
        days = inner if self.bad[inner].any() else self.during
        return float(self.bad[days].sum() / (self.bad + self.good)[days].sum())

    @cached_property
    def broke(self) -> bool:
        """Whether it worked at first, and then failed more often than chance explains."""
        sides = slice(self.during.start), self.during
        counts = [(self.bad[side].sum(), (self.bad + self.good)[side].sum()) for side in sides]
        was_served = self.good[sides[0]].sum() > counts[0][0]
        return bool(was_served and two_proportions(*counts[0], *counts[1]) < BY_CHANCE)

    @property
    def is_over(self) -> bool:
        if self.url["in_crawl"] and self.url["state"] == "failing":
            return False
        after, visits = slice(self.during.stop, None), self.days.visits
        due = self.bad[self.during].sum() * visits[after].sum() / max(visits[self.during].sum(), 1)
        # A link that was taken away leaves the URL dead, and unasked for.
        is_silent = len(visits[after]) > 2 and due >= SILENCE and self.bad[after].sum() < due / 10
        works_again = self.url["state"] != "failing" and self.share * self.good[after].sum() >= 3
        return bool(self.url["state"] == "mended" or is_silent or works_again)

    def finding(self, has_referrers: bool) -> Finding | None:
        since, last = self.days.day(self.during.start), self.days.day(self.during.stop - 1)
        met = self.met.filter(pl.col("day").is_between(since, last))
        if not (told := self._kind(met, has_referrers)):
            return None
        kind, linking, facts = told
        facts |= {"family": self.url["family"], "type": self.url["type"]}
        facts |= {"share": self.share, "broke": self.broke}
        target, is_link = self.url["target"], kind == "broken-link"
        pages = (linking, target) if is_link else (target,)
        via = (linking,) if linking and not is_link else ()
        one = Finding(kind, pages, 0, 0, facts, via, since, last if self.is_over else None)
        return _counted(one, self.met)

    def _kind(
        self, met: pl.DataFrame, has_referrers: bool
    ) -> tuple[str, Any, dict[str, Any]] | None:
        """The kind, the page or host that links to the URL, and facts about the links."""
        family, kind = self.url["family"], self.url["type"]
        own = self._linking_pages(met, has_referrers)
        outside = met.filter(pl.col("source").is_not_null() | pl.col("tagged"))["source"]
        facts = {"own": len(own), "outside": len(outside), "other_sources": own.n_unique() - 1}
        is_dead = self.share >= NEARLY_ALL
        if family == "server":
            is_often = len(met) >= LEAST_VISITORS or (is_dead and len(met) > FEWEST_VISITORS)
            return ("failing", None, {}) if self.broke or is_often else None
        if kind in EMBEDDED and family == "gone":
            is_ours = len(own) > FEWEST_VISITORS or (len(own) > 0 and self.url["in_crawl"])
            return ("missing-file", _commonest(own)[0], facts) if is_ours and is_dead else None
        # A login wall, or a form that turns down a slip, is no fault.
        if family == "refused" or kind in ("form", "call"):
            is_ours = kind in ("form", "call") and 2 * len(own) > len(met)
            is_sent_in_vain = is_ours and (kind == "form" or self.url["status"] not in NOT_ALLOWED)
            return ("failing", None, {}) if is_dead and (self.broke or is_sent_in_vain) else None
        came_back = self.broke and self.good[self.during.stop - 1 :].any() and self.is_over
        if came_back or (self.broke and 2 * max(len(own), len(outside)) < len(met)):
            return "failing", None, {}
        if not is_dead:
            return ("failing", None, {}) if self.broke else None
        if len(own) and len(own) >= len(outside):
            return "broken-link", _commonest(own)[0], facts | {"inferred": not has_referrers}
        if len(outside) >= FEWEST_VISITORS:
            facts["other_sources"] = max(outside.drop_nulls().n_unique() - 1, 0)
            return "lost-arrivals", _commonest(outside)[0], facts
        landed = met.filter(pl.col("previous").is_null())["visitor"]
        is_mostly_landed_on = 2 * len(landed) >= len(met) and landed.n_unique() >= ALWAYS_ENOUGH
        if is_mostly_landed_on and not has_referrers:
            return "lost-arrivals", None, facts | {"landed": len(landed)}
        return None

    def _linking_pages(self, met: pl.DataFrame, has_referrers: bool) -> pl.Series:
        """A page of the site for each visit that is known to have come from one."""
        if has_referrers:
            # A style sheet is the referrer of its fonts and pictures.
            by_a_file = pl.col("referrer_page").str.contains(r"\.(?:css|js)(?:\?|$)")
            page = pl.when("opened").then("referrer_page").when(by_a_file).then("previous")
            pages = met.select(page).to_series().drop_nulls()
            return (
                pages if self.url["type"] == "form" else pages.filter(pages != self.url["target"])
            )
        # Without referrers, the page before is to blame if a crawl says so, or if a few mostly are.
        before = met.select("previous").drop_nulls()
        often = before.filter(pl.len().over("previous") >= max(ALWAYS_ENOUGH, len(met) / 5))
        crawled = before.filter(pl.col("previous").is_in(self.url["referrers"]))
        return (often if 2 * len(often) >= len(met) else crawled)["previous"]


def _each_cause_once(faults: list[Finding], met: pl.DataFrame) -> list[Finding]:
    def on_one_page(one: Finding) -> Hashable:
        is_plain = one.kind == "missing-file" and not one.until
        return is_plain and (one.via, one.facts["broke"] and one.since)

    def on_one_day(one: Finding) -> Hashable:
        broke = one.facts["broke"] and one.kind != "missing-file"
        return broke and (one.cause, one.since, one.until is None)

    return _merged(_merged(faults, on_one_page, 2, met), on_one_day, SAME_CAUSE, met)


def _merged(
    faults: list[Finding], shared: Callable[[Finding], Hashable], least: int, met: pl.DataFrame
) -> list[Finding]:
    """So many faults with one value of `shared`, other than False, become one."""
    groups: dict[Hashable, list[Finding]] = {}
    for one in sorted(faults, key=lambda one: (-one.sessions, one.pages)):
        groups.setdefault(shared(one), []).append(one)
    found = groups.pop(False, [])
    for group in groups.values():
        if len(group) < least:
            found += group
            continue
        first, urls = group[0], tuple(one.urls[0] for one in group)
        merged = replace(
            first,
            kind=first.kind if first.kind == "missing-file" else "failing",
            pages=urls,
            facts=first.facts | {"urls": len(urls)},
            since=min(one.since for one in group if one.since),
            until=max((one.until for one in group if one.until), default=None),
        )
        found.append(_counted(merged, met))
    return found
