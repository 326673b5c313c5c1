"""What can be said of a request by itself: who asked, for which page, and in which bin it ends."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.addresses import households, networks_of, within
from mining.sessions.agents import listed
from mining.sessions.coded import (
    Coded,
    Lookup,
    Names,
    changes,
    distinct,
    hashes_of,
    identity,
    numbered_texts,
    stable_order,
)
from mining.sessions.corrections import in_families, matching, stamped
from mining.sessions.documents import Kind, feeds, icons, kinds_of
from mining.sessions.groups import Groups
from mining.sessions.hosts import Hosts
from mining.sessions.prefetches import carried_pages, place_of, shown
from mining.sessions.reasons import Reason
from mining.sessions.rules import Rules
from mining.sessions.typed_pages import ignored
from mining.sessions.urls import aliased, bare, hosts_of, normalised

Mask = NDArray[np.bool_]


class Flag(IntEnum):
    """The bits of an event's `flags`."""

    REFERRED = 1
    INTERNAL = 2  # referred by a page of the site
    EMBEDDED = 4  # a style, script, image or font
    ROBOTS_TXT = 8
    MISSING = 16  # asked for something that is not there, and that no page of the site links to
    PARTIAL = 32
    PERSON = 64  # whatever the behaviour
    BLIND = 128  # has neither agent nor referrer, as in the common format
    ICON = 256  # asked for by the browser itself, whatever the page holds
    POST = 512
    CALL = 1024  # a file or a script's call, referred by a page of the site
    MADE_UP = 2048  # referred by the site in a spelling that browsers do not use
    FEED = 4096  # asked for a feed, and not by a link


OF_VISITORS = np.zeros(len(Reason), bool)
OF_VISITORS[[Reason.PAGEVIEW, *range(Reason.METHOD, Reason.MEDIA + 1)]] = True


@dataclass(frozen=True)
class Classified:
    """Requests seen through a site's rules. Each view is worked out when first asked for."""

    requests: Coded
    rules: Rules
    hosts: Hosts

    @cached_property
    def clients(self) -> Lookup:
        return self.requests.clients(self.rules.trusted_proxies)

    @cached_property
    def address_hashes(self) -> NDArray[np.uint64]:
        """For each distinct client."""
        return hashes_of(households(self.clients[0]))

    @cached_property
    def visitors(self) -> NDArray[np.int64]:
        agents = hashes_of(self.requests.words["agent"])
        return identity(
            self.address_hashes.take(self.clients[1]), agents.take(self.requests["agent"])
        )

    @cached_property
    def _target_kinds(self) -> NDArray[np.uint8]:
        targets = self.requests.words["target"]
        kinds = kinds_of(targets)
        kinds[ignored(targets, self.rules) & (kinds == Kind.DOCUMENT.value)] = Kind.FILE
        return kinds

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        return self._target_kinds.take(self.requests["target"])

    @cached_property
    def referrer_hosts(self) -> pl.Series:
        return bare(hosts_of(self.requests.words["referrer"]))

    @cached_property
    def internal(self) -> Mask:
        """For each distinct referrer, whether it is a page of the site."""
        own = self.referrer_hosts.is_in([*self.hosts.names, *self.hosts.twins])
        relative = self.requests.words["referrer"].str.starts_with("/")
        return (own | relative).fill_null(False).to_numpy()

    @cached_property
    def urls(self) -> tuple[pl.DataFrame, NDArray]:
        """The distinct pairs of `target` and `host` with their `kind`, and each row's place."""
        words, target, host = self.requests.words, self.requests["target"], self.requests["host"]
        pairs = Groups(target, host)
        target, host = target.take(pairs.rows), host.take(pairs.rows)
        urls = {"target": words["target"].gather(target), "host": words["host"].gather(host)}
        return pl.DataFrame(urls | {"kind": pl.Series(self._target_kinds[target])}), pairs.of_rows

    @cached_property
    def _page_names(self) -> Names:
        return Names(len(self.urls[0]))

    @cached_property
    def _referrer_names(self) -> Names:
        return Names(len(self.requests.words["referrer"]))

    def pages(self, rows: NDArray | slice = slice(None)) -> Lookup:
        """The pages that these rows ask for."""
        return self._page_names.of(self.urls[1][rows], self._asked)

    def referrer_pages(self, rows: NDArray | slice = slice(None)) -> Lookup:
        """The site's pages that referred these rows; null for any other referrer."""
        return self._referrer_names.of(self.requests["referrer"][rows], self._referring)

    def _asked(self, codes: NDArray) -> pl.Series:
        targets, hosts, _ = self.urls[0][codes]
        return self._named(carried_pages(targets).fill_null(targets), hosts)

    def _referring(self, codes: NDArray) -> pl.Series:
        urls = self.requests.words["referrer"].gather(codes)
        urls = urls.scatter(np.flatnonzero(~self.internal[codes]), None)
        # Where the log does not tell hosts apart, their referrers must not either.
        hosts = self.referrer_hosts.gather(codes)
        return self._named(urls, hosts if self.hosts.logged else hosts.clear(len(hosts)))

    @cached_property
    def sources(self) -> pl.Series:
        """For each distinct referrer, its host if that is another site's."""
        return self.referrer_hosts.clone().scatter(np.flatnonzero(self.internal), None)

    def _named(self, urls: pl.Series, hosts: pl.Series) -> pl.Series:
        pages = normalised(urls, self.rules)
        if self.hosts.names and hosts.null_count() < len(hosts):
            main = [*self.hosts.names[:1], *self.hosts.twins]
            prefix = pl.when(~pl.first().is_in(main)).then("//" + pl.first()).otherwise(pl.lit(""))
            pages = bare(hosts).to_frame().select(prefix).to_series() + pages
        return aliased(pages, self.rules)

    def networks(self, rows: NDArray) -> Lookup:
        """The /24 or /48 of these rows' clients, or its hash."""
        clients, places = self.clients
        codes, places = distinct(places[rows])
        networks = networks_of(clients.gather(codes))
        if "network" in self.requests.rows.columns:
            kept = self.requests.rows["network"].gather(rows).cast(pl.String)
            networks, places = kept.fill_null(networks.gather(places)), np.arange(len(rows))
        networks, numbers = numbered_texts(networks)
        return networks, numbers[places]

    @cached_property
    def _people(self) -> Mask:
        cleared = in_families(self.requests, self.rules.cleared_groups)
        return matching(self.requests, self.clients, self.rules.people) | cleared | self._played

    @cached_property
    def _played(self) -> Mask:
        """The rows from a streaming server or a video player."""
        if "event" not in self.requests.rows.columns:
            return np.zeros(len(self.requests), bool)
        return self.requests.rows["event"].is_not_null().to_numpy()

    @cached_property
    def _status(self) -> NDArray[np.uint16]:
        return self.requests.rows["status"].fill_null(200).to_numpy()

    @cached_property
    def _days(self) -> NDArray[np.int32]:
        """In the site's zone where the lines say so, and else in UTC."""
        if "day" in self.requests.rows.columns:
            return self.requests["day"]
        return (self.requests["time"] // 86_400).astype(np.int32)

    def reasons(self, duplicate: Mask) -> NDArray[np.uint8]:
        """Each row's `Reason`, before behaviour is judged."""
        reasons = self._reasons.copy()
        reasons[duplicate] = Reason.DUPLICATE
        reasons[self._shown(reasons)["row"].to_numpy()] = Reason.PAGEVIEW
        return reasons

    @cached_property
    def _reasons(self) -> NDArray[np.uint8]:
        """What each row is by itself."""
        requests, status = self.requests, self._status
        clients, places = self.clients
        named = listed(requests.words["agent"])[requests["agent"]] * ~self._people
        own = bare(requests.words["host"]).is_in([*self.hosts.names, *self.hosts.twins])
        foreign = (~own).fill_null(False).to_numpy() & bool(self.hosts.names)
        excluded = within(clients, self.rules.excluded_networks).to_numpy()[places]
        tests = {
            Reason.OVERRULED: matching(requests, self.clients, self.rules.robots),
            Reason.AI: named == Reason.AI.value,
            Reason.AGENT: named == Reason.AGENT.value,
            Reason.FOREIGN: foreign[requests["host"]] & ~self._played,
            Reason.EXCLUDED: excluded | requests["excluded"],
            Reason.PREFETCH: requests["prefetch"],
            Reason.METHOD: ~self._asks_by("GET", default=True) & ~self._played,
            Reason.REDIRECT: (status >= 300) & (status < 400) & (status != 304),
            Reason.ERROR: (status >= 400) | (status < 200),
            Reason.MEDIA: (self.kinds == Kind.MEDIA.value) | self._played,
            Reason.ASSET: self.kinds != Kind.DOCUMENT.value,
        }
        reasons = np.full(len(requests), Reason.PAGEVIEW, np.uint8)
        for reason, holds in reversed(tests.items()):
            reasons += holds * (np.uint8(reason) - reasons)  # sets it, without a branch a row
        return reasons

    def _asks_by(self, method: str, *, default: bool = False) -> Mask:
        methods = self.requests.words["method"].str.to_uppercase()
        return (methods == method).fill_null(default).to_numpy().take(self.requests["method"])

    @cached_property
    def ahead(self) -> Mask:
        """The pages that came without being shown at once: prefetched, or as data."""
        requests, reasons = self.requests, self._reasons
        pages = carried_pages(requests.words["target"])
        data = (pages.is_not_null().to_numpy() & ~ignored(pages, self.rules))[requests["target"]]
        prefetched = reasons == Reason.PREFETCH.value
        ahead = data & (prefetched | (reasons == Reason.ASSET.value))
        ahead |= prefetched & (self.kinds == Kind.DOCUMENT.value)
        if not ahead.any():
            return ahead
        served = (self._status // 100 == 2) | (self._status == 304)
        return ahead & served & self._asks_by("GET", default=True)

    def _shown(self, reasons: NDArray[np.uint8]) -> pl.DataFrame:
        """The `row` of each page that came ahead and was then shown, and that of its `proof`."""
        kept = reasons != Reason.DUPLICATE.value
        ahead = self.ahead & kept
        if not ahead.any():
            return pl.DataFrame(schema={"row": pl.Int64, "proof": pl.Int64})
        # A prerendered page loads its assets unseen, and those are marked as prefetched.
        chosen = (OF_VISITORS[self._reasons] & kept) | ahead
        chosen &= (
            pl.Series(self.visitors).is_in(pl.Series(self.visitors[ahead]).implode()).to_numpy()
        )
        rows = np.flatnonzero(chosen)
        pages, asked = self.pages(rows)
        referrers, referred = self.referrer_pages(rows)
        places, ids = numbered_texts(place_of(pl.concat([pages, referrers])))
        numbers = pl.Series(ids).replace(len(places) - 1, None)
        is_page = ahead[rows] | (self._reasons[rows] == Reason.PAGEVIEW.value)
        lines = {
            "row": rows,
            "time": self.requests["time"][rows],
            "visitor": self.visitors[rows],
            "ahead": ahead[rows],
            "asks": numbers.gather(asked).set(pl.Series(~is_page), None),
            "by": numbers.gather(referred + len(pages)),
        }
        return shown(pl.DataFrame(lines).sort("time", maintain_order=True), self.rules.gap)

    def _flags(self) -> NDArray[np.uint16]:
        requests, kinds = self.requests, self.kinds
        referred, internal = requests.has("referrer"), self.internal[requests["referrer"]]
        embedded, is_file = kinds == Kind.EMBEDDED.value, kinds == Kind.FILE.value
        denied = (self._status == 403) | (self._status == 404) | (self._status == 410)
        missing = denied & ~embedded & (kinds != Kind.MEDIA.value) & ~internal
        # Within a site, a browser sends at least "/" as the referrer's path.
        pathless = requests.words["referrer"].str.contains("^https?://[^/]*$").fill_null(False)
        tests = {
            Flag.REFERRED: referred,
            Flag.INTERNAL: internal,
            Flag.EMBEDDED: embedded,
            Flag.ROBOTS_TXT: kinds == Kind.ROBOTS_TXT.value,
            Flag.MISSING: missing,
            Flag.PARTIAL: self._status == 206,
            Flag.PERSON: self._people,
            Flag.BLIND: ~referred & ~requests.has("agent"),
            Flag.ICON: icons(requests.words["target"])[requests["target"]] & embedded,
            Flag.POST: self._asks_by("POST"),
            Flag.CALL: (is_file | (kinds == Kind.MEDIA.value)) & internal,
            Flag.FEED: feeds(requests.words["target"])[requests["target"]] & is_file & ~referred,
            Flag.MADE_UP: internal & pathless.to_numpy()[requests["referrer"]],
        }
        flags = np.zeros(len(requests), np.uint16)
        for flag, holds in tests.items():
            flags |= holds.view(np.uint8) * np.uint16(flag)
        return flags

    def events(self, reasons: NDArray[np.uint8]) -> dict[str, pl.DataFrame]:
        """The rows that may be a person's, as numbers alone, in the order of their visitors.

        In `events`, `page` and `origin` (the referring page, or else host) are places in `names`,
        which are distinct and begin with null. `visitor` is a place in `visitors`, which says
        who they are, and how many `events` each has.
        """
        requests = self.requests
        rows = np.flatnonzero(OF_VISITORS[reasons])
        visitor = self.visitors[rows]
        order = stable_order(visitor)
        rows, visitor = rows[order], visitor[order]
        reason, flags = reasons[rows], self._flags()[rows]

        is_part_of_page = (flags & (Flag.EMBEDDED | Flag.CALL)) != 0
        failed = (reason == Reason.ERROR.value) & ~is_part_of_page
        named = np.flatnonzero(
            (reason == Reason.PAGEVIEW.value) | failed | ((flags & Flag.MISSING.value) != 0)
        )
        pages, asked = self.pages(rows[named])
        codes, referred = distinct(requests["referrer"][rows[named]])
        origins = self._referrer_names.of(codes, self._referring)[0]
        origins = origins.fill_null(self.referrer_hosts.gather(codes))
        page, origin = np.zeros((2, len(rows)), np.uint32)
        names, ids = numbered_texts(pl.concat([pages, origins]))
        names, ids = names.shift(1), (ids + 1) % len(names)  # null goes first
        page[named], origin[named] = ids[asked], ids[referred + len(pages)]

        heads = np.flatnonzero(changes(visitor))
        firsts = rows[heads]
        clients, places = self.clients
        # A page that came ahead was seen when its proof came.
        timing = rows
        if len(proofs := self._shown(reasons)):
            timing = np.arange(len(requests))
            timing[proofs["row"].to_numpy()] = proofs["proof"].to_numpy()
            timing = timing[rows]
        events = {"time": requests["time"][timing], "row": rows.astype(np.uint32)}
        events |= {"reason": reason, "flags": flags, "page": page, "origin": origin}
        events |= {
            "day": self._days[timing],
            "visitor": np.cumsum(changes(visitor), dtype=np.int32) - 1,
        }
        visitors = {
            "visitor": visitor[heads],
            "events": np.diff(heads, append=len(rows)).astype(np.uint32),
            "client": clients.gather(places[firsts]),
            "cloudflare": stamped(requests, ["cloudflare"])[firsts],  # though now hashed
            "agent": requests.words["agent"].gather(requests["agent"][firsts]),
        }
        return {
            "events": pl.DataFrame(events),
            "visitors": pl.DataFrame(visitors),
            "names": names.to_frame("name"),
        }
