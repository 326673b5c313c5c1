"""What a site's own log says that browsers do there, and what the company of each stay does.

Evidence is a table of tallies: for a `place`, which is a key and a day, how many showed a habit
(`yes`) and how many did not (`no`). A key stands for a habit of the whole site, or for one company,
such as all stays with one agent, where the habit is to load assets.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray
from polars import col

from mining.sessions.coded import changes, distinct, identity

MEMORY_DAYS = 28
"""A day is judged by itself and by this many days before it."""

COMPANIES = ("visitor", "address", "network", "agent", "browser", "source", "landing")
"""What stays may have in common. Conduct has a `…_key` for each."""

HTTP_1_1, HTTP_2 = 11, 20
LOADS = col("assets") > 0
_STYLED = col("styled") & ~col("text_browser")
READS = (col("read") > 0) & ~col("posted") & ~col("made_up_referrer")
_SEVERAL_VIEWS = (col("pageviews") > 1) & ~col("blind")
# Any other mark of a browser suggests a warm cache, and such a stay taints nobody.
_BARE = _STYLED & ~(LOADS | READS | col("called") | col("icon") | col("refresh"))
_TELLING = LOADS | _BARE

# Who could show a habit, and whether they do.
_SAMPLES = {
    "readers": (_STYLED & READS, LOADS),
    "searchers": (_STYLED & col("searched"), LOADS),
    "one for each agent": (_STYLED & col("first_of_agent"), LOADS),
    "all": (_STYLED, LOADS),
    "agents": (LOADS, ~col("blind")),
    "referrers": (_SEVERAL_VIEWS, col("linked")),
    "referrers of browsers": (_SEVERAL_VIEWS & LOADS, col("linked")),
    "HTTP/1.1": (LOADS & (col("http") > 0), col("http") >= HTTP_1_1),
    "HTTP/2": (LOADS & (col("http") > 0), col("http") >= HTTP_2),
    "links": (_SEVERAL_VIEWS & LOADS & col("linked"), col("onward") > 0),
}
# A swarm must not make a habit seem unusual, so the sample that shows it most decides.
_HABITS = {
    "assets_usual": ("readers", "searchers", "one for each agent", "all"),
    "assets_on_arrival": ("searchers", "one for each agent", "all"),
    "agents_usual": ("agents",),
    "referrers_usual": ("referrers", "referrers of browsers"),
    "http_1_1_usual": ("HTTP/1.1",),
    "http_2_usual": ("HTTP/2",),
    "links_usual": ("links",),  # A site whose referrers name only its origin hides its links.
}
# Further tallies on a page, an address and a visitor.
_PLAIN_KEY = col("landing_key") ^ 1
_REFRESH_KEY = col("address_key") ^ 1
_READER_KEY = col("visitor_key") ^ 1
_FEW = 3
"""Stays that the weeks before weigh as, against a day's own."""
_MISSED = 30
"""Stays that showed a habit in a week, so that two days without any are no chance."""
_DAY_BITS = 20
_SIEVE = 2**22


def key_of(company: str, hashes: NDArray) -> NDArray[np.int64]:
    """From stable hashes of what a company shares. It leaves room for a day in 64 bits."""
    return identity(hashes, np.full(1, COMPANIES.index(company))) >> 11


def evidence_of(conduct: pl.DataFrame) -> pl.DataFrame:
    """The tallies of these stays, by which their days and the next `MEMORY_DAYS` are judged."""
    stays = conduct.select(cs.numeric(), cs.boolean()).filter(col("pageviews") > 0)
    stays = stays.with_columns(
        first_of_agent=_first_of_day("agent_key", _STYLED),
        # A busy monitor must not taint all who share its agent or page, so it counts once a day.
        new_visitor=_first_of_day("visitor_key", LOADS + 2 * _TELLING) & _TELLING,
        new_address=_first_of_day("address_key", LOADS + 2 * _TELLING) & _TELLING,
    )
    counted = {"visitor": LOADS, "address": _TELLING, "network": col("new_visitor")}
    tallied = [
        *((pl.lit(key, pl.Int64), *sample) for key, sample in enumerate(_SAMPLES.values())),
        *((col(f"{one}_key"), counted.get(one, col("new_address")), LOADS) for one in COMPANIES),
        # Where browsers ask for an icon and nothing else, the page has no assets.
        (_PLAIN_KEY, LOADS | col("icon"), ~LOADS),
        (_READER_KEY, READS, pl.lit(True)),
        (_REFRESH_KEY, col("refresh"), pl.lit(True)),
    ]
    days, votes = stays["day"].to_numpy(), []
    for key, could, shows in tallied:
        found = stays.with_columns(key=key, could=could, shows=shows)
        places = _place(found["key"].to_numpy(), days)
        votes.append((places << 1 | found["shows"].to_numpy()).compress(found["could"].to_numpy()))
    in_order = np.sort(np.concatenate(votes))
    heads = np.flatnonzero(changes(in_order >> 1))
    yes = np.diff(np.append(0, np.cumsum(in_order & 1))[np.append(heads, len(in_order))])
    no = np.diff(heads, append=len(in_order)) - yes
    tallies = {"yes": yes.astype(np.uint32), "no": no.astype(np.uint32)}
    return pl.DataFrame({"place": in_order[heads] >> 1, **tallies})


def _place(keys: NDArray | int, days: NDArray) -> NDArray[np.int64]:
    """In this order, a key's days follow one another."""
    return (np.asarray(keys, np.int64) << _DAY_BITS) + days


def _first_of_day(key: str, apart: pl.Expr) -> pl.Expr:
    return (col(key) * 2 ** (_DAY_BITS + 1) + col("day") * 4 + apart).is_first_distinct()


class Tallies:
    """Sums of the evidence over runs of days. Each look-up is two binary searches."""

    def __init__(self, evidence: Iterable[pl.DataFrame], wanted: NDArray) -> None:
        # Few keys are asked for. The others that pass this sieve only cost a little time.
        sieve = np.zeros(_SIEVE, bool)
        sieve[wanted & _SIEVE - 1] = True
        rows = pl.concat(
            part.filter(sieve.take(part["place"].to_numpy() >> _DAY_BITS & _SIEVE - 1))
            for part in evidence
        )
        places = rows["place"].to_numpy()
        order = np.argsort(places, kind="stable")  # which merges the parts, as they are in order
        self._places = places.take(order)
        self._sums = [
            np.append(0, np.cumsum(rows[name].to_numpy().take(order), dtype=np.int64))
            for name in ("yes", "no")
        ]

    def of(self, keys: NDArray | int, days: NDArray, *spans: int) -> NDArray:
        """For each span, `yes` and `no` of each key on its day and so many days before."""
        last, places = distinct(_place(keys, days))
        ends = np.searchsorted(self._places, last, side="right")
        starts = [np.searchsorted(self._places, last - span) for span in spans]
        found = [[sums[ends] - sums[start] for sums in self._sums] for start in starts]
        return np.array(found, np.float32).take(places, axis=2)


def with_evidence(conduct: pl.DataFrame, evidence: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Adds the site's habits, and how many others of each company load assets or are bare."""
    asking = conduct.select(cs.numeric(), cs.boolean()).with_row_index("row")
    asking = asking.filter(~LOADS)  # the others need no company
    keys = asking.select(
        *(f"{company}_key" for company in COMPANIES),
        plain=_PLAIN_KEY,
        address_refreshes=_REFRESH_KEY,
        visitor_reads=_READER_KEY,
    )
    samples = pl.Series(range(len(_SAMPLES)), dtype=pl.Int64)
    tallies = Tallies(evidence, pl.concat([samples, *keys]).to_numpy())

    days, rows = asking["day"].to_numpy(), asking["row"].to_numpy().astype(np.intp)
    itself = asking.select(_BARE).to_series().to_numpy()
    columns = _habits(tallies, conduct["day"].to_numpy())

    def add(name: str, counts: NDArray) -> None:
        columns[name] = np.zeros(len(conduct), np.float32)
        columns[name][rows] = counts

    for company in COMPANIES:
        found = tallies.of(keys[f"{company}_key"].to_numpy(), days, MEMORY_DAYS, 0)
        for span, (loads, bare) in zip(("", "_today"), found, strict=True):
            add(f"{company}_loads{span}", loads)
            add(f"{company}_bare{span}", np.maximum(bare - itself, 0))
    [(only_icons, assets)] = tallies.of(keys["plain"].to_numpy(), days, MEMORY_DAYS)
    add("landing_plain", only_icons - assets >= 2)
    for name in ("address_refreshes", "visitor_reads"):
        add(name, tallies.of(keys[name].to_numpy(), days, MEMORY_DAYS)[0, 0])
    return conduct.with_columns(**columns)


def _habits(tallies: Tallies, days: NDArray) -> dict[str, NDArray]:
    """For each of the days, the share of browsers that show each habit of the site."""
    days, places = distinct(days)
    spans = (0, 1, 6, MEMORY_DAYS)
    samples = {name: tallies.of(key, days, *spans) for key, name in enumerate(_SAMPLES)}
    columns = {"browsers_seen": samples["all"][-1, 0]}
    for habit, names in _HABITS.items():
        today, two_days, week, weeks = np.stack([samples[name] for name in names], axis=2)
        usual = weeks[0] / (weeks.sum(axis=0) + 1)
        shares = (today[0] + _FEW * usual) / (today.sum(axis=0) + _FEW)
        # If nobody shows it any longer, the log or the site is set up differently now.
        shown_today, shown_lately = today[0].max(axis=0), week[0].max(axis=0)
        missed_this_week = (shown_lately == 0) & ((usual * week.sum(axis=0)).max(axis=0) >= 10)
        missed_two_days = (two_days[0].max(axis=0) == 0) & (shown_lately >= _MISSED)
        missed_today = (shown_today == 0) & (shown_lately >= 2 * _MISSED)
        ended = missed_this_week | missed_two_days | missed_today
        columns[habit] = shares.max(axis=0) * ~ended
    return {habit: share[places] for habit, share in columns.items()}
