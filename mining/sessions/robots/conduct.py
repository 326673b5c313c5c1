"""What was done in each stay, as counts. Nothing is judged here."""

from __future__ import annotations

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.classify import Classified, Flag
from mining.sessions.coded import changes, distinct, hashes_of, identity
from mining.sessions.cutting import DAY, Stays
from mining.sessions.groups import Groups
from mining.sessions.reasons import Reason
from mining.sessions.robots.browsers import TEXT_BROWSERS, browsers_of
from mining.sessions.robots.evidence import HTTP_2, key_of

Columns = dict[str, NDArray | pl.Series]

SEVERAL = 4
"""Different pages, or missing paths, before what a stay lacks is evidence."""
MANY = 10
"""Pages, where a person has an innocent excuse for a few."""
MOST_TABS = 30
"""Pages that a person may open or restore in one go, within a minute."""
GLANCE = 2
"""Seconds in which nobody reads a page and picks a link."""
SKIM = 5
"""Seconds a page that nobody keeps up for long, unless there are pictures to look at."""

_SEARCH_ENGINES = r"\b(?:google|bing|duckduckgo|yahoo|yandex|baidu)\."
_WITHOUT_ASSETS = (
    r"(?i)\.(?:pdf|txt|md|rst|e?ps|rtf|epub|tex|bib|(?:doc|xls|ppt)x?|od[tsp])(?:\?|$)"
)


def conduct_of(classified: Classified, stays: Stays, names: pl.Series) -> pl.DataFrame:
    """One row for each stay, in their order. `names` are those of `Classified.events`."""
    columns = _who(classified, stays) | _arrival(stays, names) | _requests(stays)
    # Robots copy a browser's headers more often than its protocol, which sets the two apart.
    modern = np.asarray(columns["http"]) >= HTTP_2
    for key in ("agent_key", "browser_key", "source_key"):
        columns[key] = np.asarray(columns[key]) + modern
    columns |= _steps(stays)
    columns |= _seconded(stays, columns)
    # A short visit that follows links needs no closer look, and most are such.
    suspects = (stays.viewed >= MANY) | ((stays.viewed >= SEVERAL) & (columns["onward"] == 0))
    return pl.DataFrame(columns | _pace(stays, suspects))


def _who(classified: Classified, stays: Stays) -> Columns:
    rows = stays.events["row"][stays.heads]
    clients, places = classified.clients
    codes, chosen = distinct(classified.requests["agent"][rows])
    agents = classified.requests.words["agent"].gather(codes)
    browsers = browsers_of(agents)
    networks, in_network = classified.networks(rows)
    year = pl.Series(1970 + stays.starts / (365.25 * DAY))
    return {
        "day": stays.events["day"][stays.heads],
        "start": stays.starts,
        "visitor": classified.visitors[rows],
        "client": clients.gather(places[rows]),
        "network": networks.gather(in_network),
        "agent": agents.gather(chosen),
        "browser": browsers["browser"].gather(chosen),
        "browser_age": (year - browsers["current"].gather(chosen)).cast(pl.Float32),
        "text_browser": agents.str.contains(TEXT_BROWSERS).fill_null(False).gather(chosen),
        "http": classified.requests.rows["http"].gather(rows).fill_null(0).to_numpy(),
        "vouched": stays.any(stays.flagged(Flag.PERSON)),
        "blind": stays.flagged(Flag.BLIND)[stays.heads],
        "visitor_key": key_of("visitor", classified.visitors[rows]),
        "address_key": key_of("address", classified.address_hashes[places[rows]]),
        "network_key": key_of("network", hashes_of(networks))[in_network],
        "agent_key": key_of("agent", hashes_of(agents))[chosen],
        "browser_key": key_of("browser", hashes_of(browsers["browser"]))[chosen],
    }


def _arrival(stays: Stays, names: pl.Series) -> Columns:
    page, origin = (stays.events[name][stays.heads] for name in ("page", "origin"))
    internal = stays.flagged(Flag.INTERNAL)[stays.heads]
    plain = names.str.contains(_WITHOUT_ASSETS).fill_null(False).to_numpy()
    pages = stays.events["page"][stays.views]
    codes, landing = distinct(page)
    # Bookmarks lead to the home page, and scrapers to any, so the two are not the same company.
    home = names.eq_missing("/").to_numpy()[page]
    source = np.select([internal, origin > 0, home], [0, origin.astype(np.int64) + 3, 1], 2)
    used, source = distinct(source)
    sources = pl.concat([pl.Series(["this site", "none, home page", "none"]), names]).gather(used)
    return {
        "landing": names.gather(page),
        "landing_key": key_of("landing", hashes_of(names.gather(codes)))[landing],
        "source": sources.gather(source),
        "source_key": key_of("source", hashes_of(sources))[source],
        "searched": sources.str.contains(_SEARCH_ENGINES).gather(source),
        "from_outside": (origin > 0) & ~internal,
        "from_inside": internal,
        "from_itself": internal & (origin == page),
        "arrivals": _count(stays, stays.views[pages == page[stays.view_stays]]),
        "styled": stays.any(stays.views[~plain[pages]]),  # saw a page that may have assets
    }


def _requests(stays: Stays) -> Columns:
    events = stays.events
    embedded, icon = stays.flagged(Flag.EMBEDDED), stays.flagged(Flag.ICON)
    referred, internal = stays.flagged(Flag.REFERRED), stays.flagged(Flag.INTERNAL)
    failed = events["reason"] == Reason.ERROR.value
    asset = embedded & ~icon & (internal | ~failed)

    missing = np.flatnonzero(stays.flagged(Flag.MISSING))
    paths = pl.Series(identity(stays.stay[missing], events["page"][missing]))
    posts = np.flatnonzero(stays.flagged(Flag.POST) & ~stays.flagged(Flag.CALL))
    robots_txt = np.flatnonzero(stays.flagged(Flag.ROBOTS_TXT))
    early = events["time"][robots_txt] <= stays.starts[stays.stay[robots_txt]]
    return {
        "requests": np.diff(stays.firsts, append=len(stays.stay)).astype(np.uint32),
        "pageviews": stays.viewed.astype(np.uint32),
        "assets": _count(stays, asset),
        "referred_assets": stays.any(embedded & referred),
        "icon": stays.any(icon),
        "made_up_referrer": stays.any(stays.flagged(Flag.MADE_UP)),
        "polled_feed": stays.any(stays.flagged(Flag.FEED)),
        "called": stays.any(stays.flagged(Flag.CALL)),
        "posted": stays.any(posts),
        "posted_at_once": stays.any(
            posts[events["time"][posts] - stays.starts[stays.stay[posts]] <= SKIM]
        ),
        "missing": _count(stays, missing[paths.is_first_distinct().to_numpy()]),
        "robots_txt": stays.any(robots_txt),
        "robots_txt_first": stays.any(robots_txt[early & ~referred[robots_txt]]),
        "left_error_at_once": _left_error_at_once(stays),
    }


def _steps(stays: Stays) -> Columns:
    """From each pageview to the next."""
    views, stay = stays.views, stays.view_stays
    page, origin, time = (stays.events[name][views] for name in ("page", "origin", "time"))
    same_stay, same_page = stay[1:] == stay[:-1], page[1:] == page[:-1]
    onward = same_stay & ~same_page & (origin[1:] == page[:-1])
    quick = np.diff(time) <= GLANCE
    return {
        "referred": stays.any(views[stays.flagged(Flag.REFERRED)[views]]),
        "linked": stays.any(views[stays.flagged(Flag.INTERNAL)[views] & (origin != page)]),
        "onward": _count(stays, views[1:][onward]),
        "read": _count(stays, views[1:][onward & ~quick]),
        "repeats": _count(stays, views[1:][same_stay & same_page & quick]),
    }


def _pace(stays: Stays, suspects: NDArray[np.bool_]) -> Columns:
    """All 0 but for the suspects. Only first views count, so that reloading does no harm."""
    events = stays.events
    views = stays.views[suspects[stays.view_stays]]
    # Pages and origins are numbered alike, so one grouping tells which of them are the same.
    names = np.concatenate([events["page"][views], events["origin"][views]])
    asked, referring = np.split(Groups(np.tile(stays.stay[views], 2), names).of_rows, 2)
    viewed_at, referred_at = np.full((2, len(names)), len(stays.stay))
    viewed_at[asked[::-1]] = referred_at[referring[::-1]] = views[::-1]  # the first wins
    fresh = viewed_at[asked] == views
    firsts = views[fresh]
    followed = viewed_at[referring] < views  # referred by a page that the stay had viewed
    stay, time, origin = stays.stay[firsts], events["time"][firsts], events["origin"][firsts]
    pause = np.where(changes(stay), DAY, np.diff(time, prepend=0))
    quick = pause <= GLANCE
    restored = (time - stays.starts[stay] <= GLANCE) & quick & ~followed[fresh]
    # Tabs share the page that they were opened from; restored ones have none, and load assets.
    loads = stays.any(stays.flagged(Flag.EMBEDDED))[stay]
    tab = restored | (~changes(origin) & ((origin != 0) | loads))
    span = MOST_TABS
    flood = (stay[span:] == stay[:-span]) & (time[span:] - time[:-span] <= 60)
    return {
        "pages": _count(stays, firsts),
        "origins": _count(stays, views[referred_at[referring] == views]),
        "followed": _count(stays, views[followed]),
        "paced": _count(stays, firsts[~quick]),
        "restored": _count(stays, firsts[restored]),  # came together with the first page
        "hasty": _count(stays, firsts[quick & ~tab]),
        "skimmed": _count(stays, firsts[(pause <= SKIM) & ~tab]),
        "flooded": stays.any(firsts[span:][flood]),
    }


def _seconded(stays: Stays, columns: Columns) -> Columns:
    """The pages whose files came at once, but in a stay of their own."""
    of = {name: column for name, column in columns.items() if isinstance(column, np.ndarray)}
    loads, viewed = of["assets"] > 0, stays.viewed > 0

    def followed_by(others: NDArray[np.bool_], shared: NDArray) -> NDArray[np.bool_]:
        moments = identity(shared, of["day"]) + stays.starts
        before = pl.Series((moments[others & ~viewed, None] - np.arange(GLANCE + 1)).ravel())
        return pl.Series(moments).is_in(before.implode()).to_numpy() & viewed & ~loads

    # A relay asks for a page's assets from another of its addresses.
    relay = identity(of["network_key"], of["agent_key"])
    relayed = followed_by(loads & of["referred_assets"], relay)
    # Safari renews a favourite by asking for its page, and under another agent for its icons.
    refresh = followed_by(of["icon"] & ~loads, of["address_key"]) & ~of["referred"]
    return {"assets": of["assets"] + relayed, "refresh": refresh}


def _left_error_at_once(stays: Stays) -> NDArray[np.bool_]:
    """Followed a link on an error page within a second, as form spammers do."""
    events = stays.events
    errors = np.flatnonzero((events["reason"] == Reason.ERROR.value) & (events["page"] != 0))
    found = np.zeros(len(stays), bool)
    for step in (-3, -2, -1, 1):  # within a second, the pageviews come first
        near = np.clip(errors + step, 0, len(stays.stay) - 1)
        pause = events["time"][near] - events["time"][errors]
        follows = (events["origin"][near] == events["page"][errors]) & (pause >= 0) & (pause <= 1)
        follows &= events["reason"][near] == Reason.PAGEVIEW.value
        follows &= events["page"][near] != events["page"][errors]
        found |= stays.any(errors[follows & (stays.stay[near] == stays.stay[errors])])
    return found


def _count(stays: Stays, rows: NDArray) -> NDArray[np.int32]:
    return stays.count(rows).astype(np.int32)
