"""Which host names are the site's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from mining.sessions.coded import Coded, hashes_of, identity, numbered_texts
from mining.sessions.documents import Kind, kinds_of
from mining.sessions.groups import Groups
from mining.sessions.urls import DEFAULT_RULES, bare, hosts_of, normalised

Vote = tuple[str, str | None, str | None, int]
"""What was counted (documents, served, assets or links), host, referrer's host, and its weight."""

_PORTALS = (
    r"(?:^|\.)(?:google|bing|yahoo|duckduckgo|baidu|yandex|ecosia|facebook|instagram|linkedin"
    r"|twitter|reddit|googleusercontent)\.[a-z.]{2,6}$|^t\.co$|\.translate\.goog$"
)
_REFERRED = ("assets", "links")
_MIRROR_SHARE = 0.1
_SAY = 1_000_000
_FULL_DAY = 100
"""A day with fewer lines has less say."""
_MOST_A_DAY = 50


@dataclass(frozen=True)
class Hosts:
    names: tuple[str, ...] = ()
    """The site's hosts, the main one first, without `www.`."""
    twins: tuple[str, ...] = ()
    """What the log calls the main host, if not by its name: a bucket, say, or `localhost`."""
    inferred: bool = False
    logged: bool = False
    """Whether most lines name their host. A few always do: those that ask for an absolute URL."""


def votes_of(requests: Coded, counted: np.ndarray) -> list[Vote]:
    """The evidence in the counted rows. A site's assets are referred by its own pages."""
    kinds = kinds_of(requests.words["target"])[requests["target"]]
    hosts, referrers = bare(requests.words["host"]), bare(hosts_of(requests.words["referrer"]))
    referrers, places = numbered_texts(referrers)
    referrer, day = places[requests["referrer"]], requests["day"]
    usable = (~referrers.str.contains(_PORTALS)).fill_null(False).to_numpy()
    status = requests.rows["status"].fill_null(200).to_numpy()
    referred = counted & usable[referrer]
    documents = counted & (kinds == Kind.DOCUMENT.value)
    assets = referred & (kinds == Kind.EMBEDDED.value)
    has_assets = np.isin(day, day.compress(assets), kind="table")
    chosen = {
        "documents": documents,
        "served": documents & requests.has("host") & (status < 300),
        "assets": assets,
        "links": _followed_links(requests, referred & documents & ~has_assets),
    }
    votes: list[Vote] = []
    for what, rows in chosen.items():
        if not rows.any():
            continue
        named = (
            referrer.compress(rows)
            if what in _REFERRED
            else np.full(rows.sum(), len(referrers) - 1)
        )
        days, host = day.compress(rows), requests["host"].compress(rows)
        groups = Groups(days, host, named)
        counts = {
            "day": days[groups.rows],
            "host": hosts.gather(host[groups.rows]),
            "referrer": referrers.gather(named[groups.rows]),
            "len": groups.sizes,
        }
        votes += _by_days(pl.DataFrame(counts)).select(pl.lit(what).alias("what"), pl.all()).rows()
    return votes


def _by_days(counts: pl.DataFrame) -> pl.DataFrame:
    """Each day has the same say, so that one busy day on another host changes nothing."""
    lines = pl.col("len").cast(pl.Int64)
    return (
        counts.group_by("day", "host", "referrer")
        .sum()
        .with_columns(say=lines * _SAY // lines.sum().over("day").clip(_FULL_DAY))
        .sort("len", "host", "referrer", descending=True)
        .filter(pl.col("len").cum_count().over("day") <= _MOST_A_DAY)
        .group_by("host", "referrer")
        .agg(pl.sum("say"))
    )


def _followed_links(requests: Coded, referred: np.ndarray) -> np.ndarray:
    """The rows whose referrer has the path of another page that the peer asked for that day."""
    if not referred.any():
        return referred
    page, referrer = (
        hashes_of(normalised(requests.words[column], DEFAULT_RULES))[requests[column]]
        for column in ("target", "referrer")
    )
    who = identity(requests["peer"], requests["day"])
    asked = pl.Series(identity(who, page)).implode()
    seen = pl.Series(identity(who, referrer)).is_in(asked).to_numpy()
    return referred & seen & (page != referrer)


def resolve(named: tuple[str, ...], votes: Iterable[Vote]) -> Hosts:
    """The hosts that the user named, or else those that the votes point to."""
    logged: Counter[str] = Counter()
    served: Counter[str] = Counter()
    referring: dict[str | None, Counter[str]] = {}
    votes = list(votes)
    evidence = "assets" if any(what == "assets" for what, *_ in votes) else "links"
    for what, host, referrer, count in votes:
        if what == "documents" and host:
            logged[host] += count
        elif what == "served" and host:
            served[host] += count
        elif what == evidence and referrer:
            referring.setdefault(host, Counter())[referrer] += count

    hostless = sum(count for what, host, _, count in votes if what == "documents" and not host)
    if logged.total() <= hostless:
        logged.clear()

    # Scanners may ask most of a bare address, and get only errors and redirects.
    names = named or _inferred((served or logged) if logged else logged, referring)
    twins: tuple[str, ...] = ()
    if names and names[0] not in logged:
        twins = tuple(
            host
            for host in sorted(logged.keys() - set(names))
            if _ranked(referring.get(host, Counter()))[:1] == [names[0]]
            or (len(logged) == 1 and host not in referring.get(host, ()))
        )
    return Hosts(names, twins, inferred=not named, logged=bool(logged))


def _inferred(logged: Counter[str], referring: dict[str | None, Counter[str]]) -> tuple[str, ...]:
    if logged:
        busiest = _ranked(logged)[0]
        referrers = referring.get(busiest, Counter())
        if busiest in referrers:
            return (busiest,)
        return (next((name for name in _ranked(referrers) if name not in logged), busiest),)
    referrers = referring.get(None, Counter())
    least = _MIRROR_SHARE * referrers.total()
    return tuple(name for name in _ranked(referrers) if referrers[name] >= least)


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))
