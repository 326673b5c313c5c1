"""A finding, the evidence that findings are drawn from, and what all rules share."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.significance import LEVEL, corrected, two_proportions

Mask = NDArray[np.bool_]

KINDS = {
    "failing": "Failing",
    "broken-link": "Broken link",
    "lost-arrivals": "Lost arrivals",
    "missing-file": "Missing file",
    "exposed": "Exposed file",
    "guessing": "Password guessing",
    "slower": "Slower",
    "goal": "Goal",
    "falling": "Falling",
    "rising": "Rising",
    "missing-link": "Missing link",
    "backtrack": "Backtrack",
    "dead-end": "Dead end",
    "uncrawled": "Not crawled",
    "orphan": "Orphan",
    "unvisited": "Unvisited page",
    "unused-link": "Unused link",
}
ERROR_KINDS = ("failing", "broken-link", "lost-arrivals", "missing-file")
RISK_KINDS = ("exposed", "guessing")
"""These count requests, and no visits."""
CHANGE_KINDS = ("rising", "falling", "goal")
LEAST_VISITORS = 6
"""Fewer people than this make no habit, however often they come."""
MOST_OF_A_KIND = 50
DOWNLOAD = r"(?i)\.(pdf|ps|txt|rtf|csv|epub|docx?|pptx?|xlsx?|od[tps]|zip|t?gz|exe|msi|dmg)(\?|$)"

COUNTED_FACTS = ("count", "followed", "saved")
PAIR = {"source": pl.String, "target": pl.String}


class Cause(NamedTuple):
    """What accounts for a finding, as in `source:Google` or `status:500`."""

    part: str
    """One of status, campaign, source, link, entry, country, device and crawler."""
    value: str
    share: float = 1
    """How much of a change it accounts for."""

    def __str__(self) -> str:
        return f"{self.part}:{self.value}"


@dataclass(frozen=True)
class Finding:
    kind: str
    pages: tuple[str, ...]
    sessions: int
    """The visits that it affects."""
    weight: float
    """The visits harmed or to be won, which rank it."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Figures for its sentence and picture. Never a name that comes from a log."""
    via: tuple[str, ...] = ()
    """More of its story: the way round, the page gone back to, or the page or host that links."""
    since: date | None = None
    until: date | None = None
    """Its last day, if it is over."""
    cause: Cause | None = None

    def scaled(self, factor: int) -> Finding:
        """From a sample of the visits to all of them."""
        counts = {name: self.facts[name] * factor for name in COUNTED_FACTS if name in self.facts}
        return replace(
            self,
            sessions=self.sessions * factor,
            weight=self.weight * factor,
            facts=self.facts | counts | ({"one_in": factor} if factor > 1 else {}),
        )

    @property
    def urls(self) -> tuple[str, ...]:
        """Its pages, less the one that only holds a broken link."""
        return self.pages[1:] if self.kind == "broken-link" else self.pages

    @property
    def key(self) -> str:
        """The same from week to week, whichever pages lead to a dead URL or share in an outage."""
        subject = self.urls[:1] if self.kind in (*ERROR_KINDS, "slower") else self.pages
        if self.facts.get("site_wide"):
            subject = (str(self.since if self.kind in ("failing", "slower") else self.cause),)
        return hashlib.sha256(json.dumps([self.kind, *subject]).encode()).hexdigest()[:16]

    @property
    def rose(self) -> bool:
        """Whether it is good news: more visits, or more of them reaching a goal."""
        return self.kind in CHANGE_KINDS and self.facts["after"] > self.facts["before"]

    @property
    def is_mended(self) -> bool:
        """Nothing is left to do. An outage, attack or fall that has passed still wants a look."""
        wants_a_look = self.kind in ("failing", "slower", "guessing", *CHANGE_KINDS)
        return self.until is not None and not wants_a_look


@dataclass(frozen=True, eq=False)
class Structure:
    """What is known of a site beyond its visits. `Structure()` knows nothing."""

    links: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PAIR))
    """source, target: from a crawl, with `menu`, or else from referrers."""
    crawled: pl.DataFrame | None = None
    """page, kind ("html", "document", or another for what is no page) and depth, from a crawl."""
    complete: bool = True
    """Whether the crawl reached every page that it could."""
    gone: Collection[str] = ()
    """The pages that now answer with an error or a redirect."""
    too_new: Collection[str] = ()
    """Crawled pages that may not have been there while the logs were written."""
    busy: Collection[int] = ()
    """The ids of sessions that went on after their last page: to a form, a file or an error."""
    converted: Mask | None = None
    """Which sessions reached a goal, if the site has any."""
    sections: pl.DataFrame | None = None
    """page, section."""


def beyond_chance(rows: pl.DataFrame, tests: int) -> pl.DataFrame:
    """The rows whose `count` of `size` differs from the `usual` share, seen in `usual_size` cases.

    The rows are the promising ones of `tests` candidates, all of which the correction counts.
    """
    p = np.ones(max(tests, len(rows)))
    usual = rows["usual"] * rows["usual_size"]
    p[: len(rows)] = two_proportions(rows["count"], rows["size"], usual, rows["usual_size"])
    return rows.filter(corrected(p)[: len(rows)] < LEVEL)


def odds(share: pl.Expr) -> pl.Expr:
    return share / (1 - share)
