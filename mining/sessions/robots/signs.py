"""The model: what speaks for a robot or a person, and by how many points.

A stay with `DOUBTFUL` points is left out, and one with `CERTAIN` is called a robot. Missing assets
alone stay below both, since a warm cache loads none. The columns are those of `conduct`, those that
`evidence.with_evidence` adds, and those of `SHARED`.
"""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl
from polars import col

from mining.sessions.reasons import Reason
from mining.sessions.robots.conduct import MANY, MOST_TABS, SEVERAL
from mining.sessions.robots.evidence import COMPANIES, HTTP_1_1, HTTP_2, LOADS, READS

DOUBTFUL = 7
CERTAIN = 10
DECISIVE = 40
"""More than all that may speak for a person."""


@dataclass(frozen=True)
class Sign:
    name: str
    points: int
    holds: pl.Expr
    """True or false; or for a sign that has degrees, how many times its points count."""
    says: str
    reason: Reason | None = None
    """What a robot is called if this sign weighs most. Switching it off silences the sign."""
    company: str | None = None
    """What such robots have in common, and are listed under."""


SHARED: list[pl.Expr] = []
"""What many signs ask, in the order in which it is worked out."""


def _shared(name: str, value: pl.Expr) -> pl.Expr:
    SHARED.append(value.alias(name))
    return col(name)


# What this log can show.
_ASSETS_USUAL = (col("assets_usual") >= 0.5) | (col("assets_on_arrival") >= 0.25)
ASSETS_TELL = _ASSETS_USUAL & (~col("blind") | (col("agents_usual") >= 0.5))
REFERRERS_TELL = (col("referrers_usual") >= 0.25) & ~col("blind")
_LINKS_TELL = col("links_usual") >= 0.5

# One who was sent to an error, or only plays a video, had no page whose assets are missed.
_UNINVITED = (col("missing") > 0) & ~col("from_outside") & ~col("from_inside")
_ACTIVE = (col("pageviews") > 0) | col("posted") | _UNINVITED
_UNPROVEN = _shared("unproven", ASSETS_TELL & _ACTIVE & ~LOADS & ~col("text_browser"))
_BARE = _shared("bare", _UNPROVEN & col("styled") & (col("landing_plain") == 0))
_BARE_WALK = _BARE & _LINKS_TELL & ~col("blind") & ~col("icon")

# Pace. A browser with a warm cache may restore tabs, which count as one page.
_LATER_PAGES = col("pages") - col("restored")
_LATER_VIEWS = col("pageviews") - col("restored")
_STEADY = (col("pages") >= MANY) & (col("hasty") >= 0.75 * (col("pages") - 1))
_TIRELESS = _BARE_WALK & (col("skimmed") >= MOST_TABS)
_CLASS = (  # many arrive behind one address, and each loads the assets
    (col("arrivals") >= SEVERAL)
    & (col("assets") >= col("arrivals"))
    & (col("pages") <= SEVERAL * col("arrivals"))
)
_FAST = ((_STEADY | col("flooded")) & ~_CLASS) | _TIRELESS

# Links. One who loads assets may have its pages from bookmarks, or be guessing at an address.
_MANY_UNREFERRED = (
    pl.when(LOADS)
    .then(col("paced") >= 2 * SEVERAL)
    .otherwise((_LATER_PAGES >= SEVERAL) | (_LATER_VIEWS >= MANY))
)
_FORGED_REFERRERS = (
    (_LATER_PAGES >= MANY) & (2 * col("followed") < col("pageviews")) & (col("origins") > SEVERAL)
)
_TABS_ALLOWED = pl.when("linked").then(MOST_TABS).otherwise(SEVERAL - 1)
_FOLLOWS_NO_LINK = (col("followed") == 0) & (_LATER_PAGES > _TABS_ALLOWED)
_MISSES_ALLOWED = pl.when(LOADS | col("icon")).then(2 * MANY).otherwise(SEVERAL)
_PROBES = (col("missing") >= _MISSES_ALLOWED) & (col("missing") > col("pageviews"))

# A robot reads it before any page. A browser's add-on, or a curious person, does so later.
_READS_ROBOTS_TXT = (col("robots_txt_first") & ~col("icon")) | (
    col("robots_txt") & ~col("referred_assets")
)

# Company. For each browser that loads assets, about this many come with a warm cache.
_WARM = _shared("warm", (2 * (1 - col("assets_usual")) / col("assets_usual")).clip(0.3, 6))


# One who comes daily keeps a warm cache for weeks, and is a company of one.
_REGULAR = (col("visitor_loads") >= 1) | (col("visitor_reads") >= 1)


def _excess(company: str) -> pl.Expr:
    """How many times more of the company load nothing than warm caches explain."""
    chance = _WARM.clip(1)  # so many may be bare by chance, before anyone has loaded assets
    weeks, today = (
        (col(f"{company}_bare{span}") + chance) / (_WARM * col(f"{company}_loads{span}") + chance)
        for span in ("", "_today")
    )
    if company in ("address", "network"):
        weeks = weeks * ~_REGULAR
    return pl.max_horizontal(weeks, today)


_EXCESS = {company: _shared(f"{company}_excess", _excess(company)) for company in COMPANIES}


def _swarms(company: str, *, beyond: float, most: int) -> pl.Expr:
    """How often the excess doubles beyond what is tolerated."""
    return (_EXCESS[company] / beyond).log(2).floor().clip(0, most)


def _browses(company: str) -> pl.Expr:
    return _UNPROVEN & (col(f"{company}_loads") >= 1) & (_EXCESS[company] < 2)


_GUESSES = (
    col("posted_at_once")
    & ~(LOADS | col("called") | col("linked"))
    & (col("address_bare_today") >= SEVERAL)
    & (col("address_loads") == 0)
)
_OLD_PROTOCOL = (col("http") > 0) & (
    ((col("http") < HTTP_1_1) & (col("http_1_1_usual") >= 0.8))
    | ((col("http") < HTTP_2) & (col("http_2_usual") >= 0.8))
)
# A swarm that borrows the agent of the site's people does not taint those who come another way.
_APART = (col("agent_loads") >= SEVERAL) & (col("source_loads") >= MANY) & _browses("source")
_OUTDATED = (col("browser_age") > 0.5).fill_null(True)
_NEW_HERE = ~_browses("browser") & ~col("blind")
_BROWSERS_KNOWN = col("browsers_seen") >= 20

SIGNS = (
    # Conduct that is enough by itself.
    Sign("robots_txt", DECISIVE, _READS_ROBOTS_TXT, "fetched robots.txt", Reason.ROBOTS_TXT),
    Sign("probing", DECISIVE, _PROBES, "asked mostly for paths that do not exist", Reason.PROBING),
    Sign("fast", DECISIVE, _FAST, "asked for pages faster than anyone reads", Reason.FAST),
    Sign(
        "no_referrer",
        DECISIVE,
        REFERRERS_TELL & ~col("referred") & _MANY_UNREFERRED,
        "asked for many pages without a referrer",
        Reason.NO_REFERRER,
    ),
    Sign(
        "no_links",
        DECISIVE,
        _BARE_WALK & (_FORGED_REFERRERS | _FOLLOWS_NO_LINK),
        "reached many pages without following links",
        Reason.NO_ASSETS,
    ),
    Sign(
        "error_click",
        12,
        _BARE_WALK & col("left_error_at_once"),
        "left an error page within a second",
        Reason.FAST,
    ),
    Sign(
        "guessing",
        10,
        _GUESSES,
        "sent a form within seconds, from an address that does so all day",
        Reason.FORM_SPAM,
        "landing",
    ),
    # What a stay that loaded no assets did besides.
    Sign("no_assets", 3, _BARE, "loaded no style sheet, script or image"),
    Sign(
        "form",
        4,
        _UNPROVEN & col("posted") & ~col("called"),
        "sent a form",
        Reason.FORM_SPAM,
        "landing",
    ),
    Sign(
        "repeats",
        5,
        _BARE * col("repeats").clip(0, 2) * col("from_outside"),
        "came from another site for the same page again at once",
        Reason.REFERRER_SPAM,
        "source",
    ),
    Sign(
        "refresh",
        7,
        (_BARE & col("refresh")) * col("address_refreshes").clip(0, 3),
        "fetched only a page and the site's icons, as a browser does to renew a favourite",
        Reason.MONITOR,
        "browser",
    ),
    Sign("feed", 6, _BARE & col("polled_feed"), "polled a feed", Reason.MONITOR, "agent"),
    Sign(
        "old_protocol",
        5,
        _UNPROVEN & _OLD_PROTOCOL,
        "spoke an older HTTP than the browsers here",
    ),
    Sign(
        "made_up_referrer",
        6,
        _UNPROVEN & _LINKS_TELL & col("made_up_referrer"),
        "spelled its referrer as no browser does",
    ),
    Sign("from_itself", 5, _BARE & col("from_itself"), "named the page as its own referrer"),
    Sign("from_inside", 1, _BARE & col("from_inside"), "began with a referrer from this site"),
    Sign("misses", 2, _BARE & (col("missing") > 0), "asked for a path that does not exist"),
    Sign("direct", 2, _BARE & REFERRERS_TELL & ~col("referred"), "sent no referrer"),
    Sign("unlinked", 1, _BARE & (col("pageviews") > 1) & ~col("linked"), "followed no link"),
    # The company that it keeps.
    Sign(
        "returns",
        3,
        _UNPROVEN * _swarms("address", beyond=1, most=5),
        "came from an address that keeps returning without assets",
        Reason.MONITOR,
        "network",
    ),
    Sign(
        "network",
        1,
        _UNPROVEN * _swarms("network", beyond=1, most=6),
        "came from a network whose visits seldom load assets",
        Reason.SWARM,
        "network",
    ),
    Sign(
        "agent",
        2,
        (_UNPROVEN & ~_APART) * _swarms("agent", beyond=2, most=5),
        "had an agent whose visits seldom load assets",
        Reason.SWARM,
        "agent",
    ),
    Sign(
        "browser",
        1,
        (_BARE & ~_APART) * _swarms("browser", beyond=1, most=4),
        "named a browser version whose visits seldom load assets",
        Reason.SWARM,
        "browser",
    ),
    Sign(
        "source",
        2,
        _BARE * _swarms("source", beyond=8, most=4),
        "had a referrer whose visits seldom load assets",
        Reason.SWARM,
        "source",
    ),
    Sign(
        "landing",
        1,
        (_BARE & (col("landing_loads") >= 1)) * _swarms("landing", beyond=8, most=4),
        "began on a page where few visits load its assets",
        Reason.SWARM,
        "landing",
    ),
    Sign(
        "odd_landing",
        2,
        _BARE & _BROWSERS_KNOWN & (col("landing_loads") == 0),
        "began on a page where no browser begins",
    ),
    Sign(
        "unseen",
        2,
        _BARE & _NEW_HERE & _OUTDATED & _BROWSERS_KNOWN & (col("browser_loads") == 0),
        "named a browser that nobody here uses",
    ),
    Sign(
        "outdated",
        2,
        _BARE & ~_browses("browser") & _OUTDATED,
        "named an outdated or unknown browser",
    ),
    Sign("ancient", 1, _BARE & _NEW_HERE & (col("browser_age") > 2), "named a browser years old"),
    # What speaks for a person.
    Sign("usual_source", -1, _browses("source"), "came from where browsers come"),
    Sign("usual_landing", -1, _browses("landing"), "began where browsers begin"),
    Sign("usual_network", -1, _browses("network"), "shared a network with browsers"),
    Sign(
        "warm_site",
        -2,
        _BARE & (col("assets_usual") < 0.7),
        "came to a site where caches are often warm",
    ),
    Sign("known", -6, _UNPROVEN & (col("visitor_loads") >= 1), "loaded assets on another visit"),
    Sign(
        "reader",
        -4,
        _UNPROVEN & (col("visitor_loads") == 0) & (col("visitor_reads") > READS),
        "read and followed links on another visit",
    ),
    Sign("known_address", -4, _browses("address"), "shared an address with a browser"),
    Sign("usual_agent", -2, _browses("agent"), "had an agent that loads assets here"),
    Sign("reads", -12, _UNPROVEN & READS, "read, then followed a link"),
    Sign("calls", -3, _UNPROVEN & col("called"), "ran a page's script, or took its file"),
    Sign("icon", -2, _UNPROVEN & col("icon"), "fetched the site's icon"),
)
