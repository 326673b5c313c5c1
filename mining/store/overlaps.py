"""Which files are of one stream, where their names for it do not say so.

They are if they share three consecutive lines, or if one lies wholly in the other. Two servers
behind a load balancer write equal lines too, but only here and there.

A copy of a log has another name, and so has a push. So streams of different names are one too if,
while both were written, most requests of one are in the other. They are compared whole, since a
pushed batch may be a single line. It takes many different requests to tell, since two idle servers
may log nothing but the same health checks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.coded import order_by
from mining.sessions.groups import Groups
from mining.store.duplicates import OVERLAPS, identities
from mining.store.equal_lines import MOST_COPIES, EqualLines

CONSECUTIVE = 3
MANY_REQUESTS = 20

_PAIR = ["file", "other"]
_LOGS = ["log", "log_right"]
_STREAMS = ["stream", "stream_right"]


class Shared(NamedTuple):
    """What pairs of files have in common on some days."""

    lines: pl.DataFrame
    """How many `lines` each pair shares, if they are `both_named`, and if their log `is_alike`."""
    stretches: pl.DataFrame
    """For its likeliest shifts, how many `lines` match, from the `first` to the `last`."""


def shared_lines(
    rows: pl.DataFrame, files: pl.DataFrame, new: pl.Series, known: pl.DataFrame
) -> Shared | None:
    """Compares the `new` files with all. `known` are the `copied_streams` so far.

    `rows` are fingerprint, time, file, line, and `request`: a number for the client and target.
    """
    # A log is a named stream, or a file that names none.
    files = files.sort("imported", "number").with_row_index("arrival")
    first = pl.when(pl.col("stream").is_not_null()).then(pl.first("arrival").over("stream"))
    files = files.select("file", "stream", log=first.otherwise("arrival").cast(pl.Int64))
    rows = rows.with_columns(same=identities(rows))
    equal = EqualLines.among(rows, files)
    if not len(equal.later):
        return None

    one, other = equal.holder.take(equal.later), equal.holder.take(equal.earlier)
    of_files = Groups(one, other)
    copies = np.minimum(equal.copies.take(equal.later), equal.copies.take(equal.earlier))
    theirs = files.rename({"file": "other", "stream": "stream_right", "log": "log_right"})
    pairs = files[one[of_files.rows]].hstack(theirs[other[of_files.rows]]).with_row_index("pair")
    pairs = pairs.with_columns(lines=of_files.sum(copies)).filter(
        pl.col("log") != pl.col("log_right")
    )

    def lines_of(pairs: pl.DataFrame) -> NDArray[np.int64]:
        return np.flatnonzero(np.isin(of_files.of_rows, pairs["pair"].to_numpy(), kind="table"))

    is_named, other_is_named = (pl.col(name).is_not_null() for name in _STREAMS)
    named = lines_of(pairs.filter(is_named | other_is_named))
    logs = {"log": files["log"][one[named]], "log_right": files["log"][other[named]]}
    alike = _alike(rows, files, pl.DataFrame({"same": equal.same[equal.later[named]], **logs}))
    is_new = pl.col("file").is_in(new.implode()) | pl.col("other").is_in(new.implode())
    is_varied = (pl.col("requests") >= MANY_REQUESTS) | pl.col("is_known").is_not_null()
    pairs = (
        pairs.filter(is_new)
        .join(alike, _LOGS, "left")
        .join(known.with_columns(is_known=True), _STREAMS, "left")
        .with_columns(
            both_named=is_named & other_is_named, is_alike=pl.col("is_alike").ne_missing(False)
        )
        .filter(~pl.col("both_named") | (pl.col("is_alike") & is_varied))
    )
    matched, line, other_line = equal.matches(lines_of(pairs))
    stretches = _stretches(of_files.of_rows.take(matched), other_line - line, line)
    stretches = stretches.join(pairs.select("pair", *_PAIR), "pair")
    return Shared(pairs.select(*_PAIR, "both_named", "is_alike", "lines"), stretches.drop("pair"))


def _stretches(pair: NDArray, shift: NDArray, line: NDArray) -> pl.DataFrame:
    """From each match: its pair of files, how far apart its two lines are, and the first's."""
    matches = pl.DataFrame({"pair": pair.astype(np.uint32), "shift": shift, "line": line})
    matches = matches[order_by(pair, shift, line)]
    back = CONSECUTIVE - 1
    steps = {"pair": 0, "shift": 0, "line": back}
    in_a_row = pl.all_horizontal(pl.col(name).diff(back) == step for name, step in steps.items())
    return (
        matches.with_columns(in_a_row=in_a_row.fill_null(False))
        .group_by("pair", "shift")
        .agg(pl.any("in_a_row"), lines=pl.len(), first=pl.min("line"), last=pl.max("line"))
        .sort("in_a_row", "lines", "shift", descending=True)
        .filter(pl.col("shift").cum_count().over("pair") <= MOST_COPIES)
    )


def _alike(rows: pl.DataFrame, files: pl.DataFrame, equal: pl.DataFrame) -> pl.DataFrame:
    """For two logs with `equal` lines: how many `requests` they share, and if one `is_alike`.

    Only a request's first line is looked at, so that health checks weigh next to nothing.
    """
    equal = pl.concat([equal, equal.select("same", log="log_right", log_right="log")]).unique()
    rows = rows.join(files.select("file", "log").join(equal, "log", "semi"), "file")
    extents = rows.group_by(log_right="log").agg(start=pl.min("time"), end=pl.max("time") + 1)
    firsts = rows.sort("time").unique(["log", "request"], keep="first")
    sides = (
        equal.join(firsts.with_columns(is_first=True), ["same", "log"], "left")
        .group_by(_LOGS)
        .agg(requests=pl.sum("is_first"))
        .join(extents, "log_right")
    )

    def in_order(table: pl.DataFrame, time: str) -> NDArray[np.int64]:
        return (table["log"] * 2**40 + table[time]).to_numpy()

    times = np.sort(in_order(firsts, "time"))
    start, end = (np.searchsorted(times, in_order(sides, name)) for name in ("start", "end"))
    sides = sides.select(*_LOGS, "requests", is_alike=2 * sides["requests"] >= end - start)
    either = pl.concat([sides, sides.with_columns(log="log_right", log_right="log")])
    return either.group_by(_LOGS).max()


def copied_streams(overlaps: pl.LazyFrame, files: pl.LazyFrame) -> pl.LazyFrame:
    """The pairs of names that were found to be of one stream, each in both orders."""
    named = files.select("file", "stream").drop_nulls().unique()
    found = overlaps.join(named, "file").join(named.rename({"file": "other"}), "other")
    turned = found.select(stream="stream_right", stream_right="stream")
    return pl.concat([found.select(_STREAMS), turned]).unique()


def overlaps_of(shared: list[Shared], files: pl.DataFrame) -> pl.DataFrame:
    """From what they share on all days. `files` has each one's rows from all its packs."""
    extents = files.group_by("file").agg(pl.sum("lines"), pl.min("first_line"), pl.max("last_line"))
    own = extents.rename({"lines": "size"})
    theirs = own.rename(lambda name: "other" if name == "file" else f"other_{name}")
    lines = (
        pl.concat(one.lines for one in shared)
        .group_by(_PAIR)
        .agg(pl.any("both_named", "is_alike"), shared=pl.sum("lines"))
    )
    stretches = (
        pl.concat(one.stretches for one in shared)
        .group_by(*_PAIR, "shift")
        .agg(pl.any("in_a_row"), pl.sum("lines"), pl.min("first"), pl.max("last"))
    )
    first, last, shift = pl.col("first"), pl.col("last"), pl.col("shift")
    unbroken = (pl.col("lines") == last - first + 1) & (pl.col("lines") >= CONSECUTIVE)
    from_a_start = (first == pl.col("first_line")) | (first + shift == pl.col("other_first_line"))
    to_an_end = (last == pl.col("last_line")) | (last + shift == pl.col("other_last_line"))
    inside = pl.col("shared") >= pl.min_horizontal("size", "other_size")
    inside &= pl.col("is_alike")  # A batch of one line may lie in another server's log by chance.
    return (
        stretches.join(lines, _PAIR)
        .join(own, "file")
        .join(theirs, "other")
        .filter(pl.col("in_a_row") | unbroken | inside | pl.col("both_named"))
        .with_columns(shift=pl.when(unbroken & from_a_start & to_an_end).then(shift))
        .sort(pl.col("shift").is_not_null(), "lines", "shift", descending=True)
        .unique(_PAIR, keep="first", maintain_order=True)
        .select(*OVERLAPS)
    )
