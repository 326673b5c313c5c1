"""A pack's visits as tables, and those of many packs as one `Sessions`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.columns import places_in
from mining.sessions.classify import Classified, Flag
from mining.sessions.cutting import Stays
from mining.sessions.model import INFO, Sessions, offsets_of
from mining.sessions.reasons import Reason
from mining.store.folders import Folder
from mining.traffic.visits import SCHEMA as DESCRIPTION

REDIRECT_SECONDS = 5
"""How long before the first page a redirect may have led to it."""

_INFO = pl.Schema([*INFO.items(), ("day", pl.Date()), *DESCRIPTION.items()])


@dataclass(frozen=True)
class Visits:
    """In order of their start. Each has `length` clicks, whose pages are places in `names`."""

    info: pl.DataFrame
    clicks: pl.DataFrame
    names: pl.Series
    """The first is null."""

    @classmethod
    def stored(cls, folder: Folder) -> Visits:
        info, clicks, names = pl.collect_all(map(folder.scan, ("visits", "clicks", "names")))
        return cls(info, clicks, names["name"])

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"visits": self.info, "clicks": self.clicks, "names": self.names.to_frame("name")}

    def take(self, chosen: pl.Series) -> Visits:
        clicks = self.clicks.filter(np.repeat(chosen.to_numpy(), self.info["length"].to_numpy()))
        return Visits(self.info.filter(chosen), clicks, self.names).with_used_names()

    def with_used_names(self) -> Visits:
        page, referrer = self.clicks["page"].to_numpy(), self.clicks["referrer"].to_numpy()
        used = np.zeros(len(self.names), bool)
        used[0] = used[page] = used[referrer] = True
        places = np.cumsum(used, dtype=np.int32) - 1
        clicks = self.clicks.with_columns(page=places.take(page), referrer=places.take(referrer))
        return Visits(self.info, clicks, self.names.filter(used))

    def described_by(self, description: pl.DataFrame) -> Visits:
        return replace(self, info=self.info.with_columns(description).select(*_INFO, "length"))


def visits_of(
    classified: Classified, stays: Stays, names: pl.Series, judged: pl.DataFrame
) -> Visits:
    """The stays of people that saw a page. `judged` has a row for each stay."""
    viewed, visitor = stays.viewed, judged["visitor"].to_numpy()
    chosen = np.flatnonzero(viewed * (judged["reason"].to_numpy() == 0))
    # The visitor's leading bits break ties, in one key that is quick to sort.
    chosen = chosen[np.argsort(stays.starts[chosen] << 24 | visitor[chosen] >> 29)]
    offsets = offsets_of(viewed[chosen])
    places = np.repeat(offsets_of(viewed)[chosen] - offsets[:-1], viewed[chosen])
    views = stays.views[places + np.arange(len(places))]
    heads = offsets[:-1]

    internal = stays.flagged(Flag.INTERNAL)[views]
    page, origin, time = (stays.events[name][views] for name in ("page", "origin", "time"))
    requests, first_rows = classified.requests, stays.events["row"][views[heads]]
    entered_by = _entry_rows(classified, stays)[chosen]
    unknown = pl.Series([None], dtype=pl.String).new_from_index(0, len(chosen))
    country = requests.rows.get_column("country", default=None)
    info = judged.select("id", "client", "agent", "visitor", pl.col("day").cast(pl.Date))[chosen]
    info = info.with_columns(
        start=time[heads],
        end=time[offsets[1:] - 1],
        length=viewed[chosen].astype(np.uint32),
        source=names.gather(origin[heads] * ~internal[heads]),
        target=requests.words["target"].gather(requests["target"][entered_by]),
        referrer=requests.words["referrer"].gather(requests["referrer"][first_rows]),
        country=unknown if country is None else country.gather(first_rows),
    )
    clicks = pl.DataFrame({"page": page, "referrer": origin * internal, "time": time})
    return Visits(info, clicks, names).with_used_names()


def _entry_rows(classified: Classified, stays: Stays) -> NDArray:
    """Each stay's first pageview, or the redirect to it if that dropped a query with a campaign."""
    events, requests = stays.events, classified.requests
    rows = events["row"][stays.heads]
    has_query = requests.words["target"].str.contains("?", literal=True).fill_null(False).to_numpy()
    redirects = np.flatnonzero(events["reason"] == Reason.REDIRECT.value)[::-1]  # the first wins
    stay, row = stays.stay[redirects], events["row"][redirects]
    ahead = stays.starts[stay] - events["time"][redirects]
    just_before = (ahead >= 0) & (ahead <= REDIRECT_SECONDS)
    dropped = has_query[requests["target"][row]] & ~has_query[requests["target"][rows[stay]]]
    rows[stay[just_before & dropped]] = row[just_before & dropped]
    return rows


def seeing(folder: Folder, pages: pl.Series) -> pl.DataFrame:
    """The `id` and `day` of a pack's visits that saw one of the pages."""
    info, clicks, wanted = pl.collect_all(
        [
            folder.scan("visits").select("id", "day", "length"),
            folder.scan("clicks").select("page"),
            folder.scan("names").select(pl.col("name").is_in(pages.implode()).fill_null(False)),
        ]
    )
    places = np.flatnonzero(wanted["name"].to_numpy()[clicks["page"].to_numpy()])
    owners = np.searchsorted(offsets_of(info["length"].to_numpy()), places, "right") - 1
    return info.select("id", "day")[np.unique(owners)]


def no_visits() -> pl.DataFrame:
    return _INFO.to_frame().with_columns(length=pl.lit(0, pl.UInt32))


def as_sessions(parts: Sequence[Visits]) -> Sessions:
    """Of packs in order. A referrer that none of these visits viewed counts as none."""
    if not parts:
        none = np.zeros(0, np.int32)
        pages, times = pl.Series("page", [], pl.String), np.zeros(0, np.int64)
        return Sessions(pages, none, offsets_of(times), none, times, _INFO.to_frame(), True)

    viewed = [
        part.names.filter(
            np.bincount(part.clicks["page"].to_numpy(), minlength=len(part.names)) > 0
        )
        for part in parts
    ]
    pages = pl.concat(viewed).unique().sort().rename("page")
    ids = places_in(pages, pl.concat(part.names for part in parts)).fill_null(-1).to_numpy()
    by_part = np.split(ids, np.cumsum([len(part.names) for part in parts]))

    def renumbered(column: str) -> NDArray[np.int32]:
        pairs = zip(by_part, parts, strict=False)
        return np.concatenate([ids[part.clicks[column].to_numpy()] for ids, part in pairs])

    info = pl.concat([part.info for part in parts], rechunk=True)
    return Sessions(
        pages=pages,
        clicks=renumbered("page"),
        offsets=offsets_of(info["length"].to_numpy()),
        referrers=renumbered("referrer"),
        times=np.concatenate([part.clicks["time"].to_numpy() for part in parts]),
        info=info.drop("length"),
        complete=True,
    )


def joined(runs: Sequence[Sessions]) -> Sessions:
    """Of runs of days in order, each with pages of its own."""
    parts = []
    for run in filter(len, runs):
        assert run.info is not None and run.referrers is not None
        clicks = {"page": run.clicks + 1, "referrer": run.referrers + 1, "time": run.times}
        names = pl.concat([run.pages.clear(1), run.pages])
        parts.append(Visits(run.info.with_columns(length=run.lengths), pl.DataFrame(clicks), names))
    return as_sessions(parts)
