"""Lines that were imported before, and the order of lines from several files.

Equal lines are duplicates only within one stream, such as one server's log. There a line counts as
often as in the one file that holds it most. Files whose overlap is known to the line are first
laid end to end, and count as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.coded import changes, distinct, order_by
from mining.sessions.groups import Groups

FILES = pl.Schema(
    {
        "file": pl.Int64,
        "batch": pl.String,  # the import that brought it
        "imported": pl.Int64,  # with `number`, which of two files came first
        "number": pl.Int64,
        "stream": pl.String,  # null if it names none
        "begins": pl.Int64,  # the time of its first line
    }
)
OVERLAPS = pl.Schema({"file": pl.Int64, "other": pl.Int64, "shift": pl.Int64})
"""Two files of one stream. Line n of `file` is line n + `shift` of `other`, if that is known."""


def identities(rows: pl.DataFrame) -> NDArray[np.int64]:
    """One number for lines with the same `fingerprint` and `time`."""
    times = rows["time"].to_numpy().view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (rows["fingerprint"].to_numpy() + times).view(np.int64)


def settled(
    rows: pl.DataFrame, files: pl.DataFrame, overlaps: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The rows in order and with the column `duplicate`, and what of the others concerns them."""
    extents = rows.group_by("file").agg(
        lines=pl.len(), first_line=pl.min("line"), last_line=pl.max("line"), ends=pl.max("time")
    )
    files = files.select(*FILES).join(extents, "file").sort("begins", "ends", "imported", "number")
    present = files["file"].implode()
    overlaps = overlaps.filter(pl.col("file").is_in(present) | pl.col("other").is_in(present))
    rows = rows.with_columns(duplicate=False)
    if len(files) > 1 or not rows["time"].is_sorted():
        rows = _in_order(rows, files["file"])
    if len(files) > 1 and (len(overlaps) or files["stream"].drop_nulls().is_duplicated().any()):
        rows = _without_doubles(rows, _placed(files, overlaps))
    return rows, files, overlaps


def _in_order(rows: pl.DataFrame, files: pl.Series) -> pl.DataFrame:
    """Within a second, the file that begins earlier goes first, whichever was imported first."""
    turns = rows["file"].replace_strict(files, pl.int_range(len(files), eager=True))
    # The rows are nearly in order, and a stable sort merges such runs quickly.
    order = np.argsort(turns.to_numpy() << 32 | rows["line"].to_numpy(), kind="stable")
    order = order.take(np.argsort(rows["time"].to_numpy().take(order), kind="stable"))
    return rows[order] if (order[1:] < order[:-1]).any() else rows


def _placed(files: pl.DataFrame, overlaps: pl.DataFrame) -> pl.DataFrame:
    """Each file's `stream`, its `run` of files laid end to end, and its `shift` in that run."""
    first_of_stream = pl.first("file").over("stream")
    named = files.drop_nulls("stream").select("file", other=first_of_stream, shift=0)
    streams = _components([*named.iter_rows(), *overlaps.fill_null(0).iter_rows()])
    runs = _components(overlaps.drop_nulls("shift").iter_rows())
    placed = [
        (file, streams.get(file, (file, 0))[0], *runs.get(file, (file, 0)))
        for file in files.sort("imported", "number")["file"]
    ]
    table = pl.DataFrame(placed, ["file", "stream", "run", "shift"], orient="row")
    return table.with_columns(pl.col("stream", "run").rank("dense")).with_row_index("arrival")


def _components(links: Iterable[tuple[int, int, int]]) -> dict[int, tuple[int, int]]:
    """For each linked file, one file of its group, and what to add to its lines to get those."""
    beside: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for file, other, shift in links:
        beside[other].append((file, shift))
        beside[file].append((other, -shift))
    found: dict[int, tuple[int, int]] = {}
    for root in beside:
        if root in found:
            continue
        found[root], waiting = (root, 0), [root]
        for file in waiting:
            for other, shift in beside[file]:
                if other not in found:
                    found[other] = (root, found[file][1] + shift)
                    waiting.append(other)
    return found


def _without_doubles(rows: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """Of the copies of a line, the one that arrived first counts, in the place of the earliest."""
    _, same = distinct(identities(rows))
    row = np.flatnonzero(np.bincount(same).take(same) > 1)
    copies = rows.select("file", "line")[row].join(files, "file", maintain_order="left")
    same = same.take(row)
    in_run = same * len(files) + copies["run"].to_numpy()
    position = (copies["line"] + copies["shift"]).to_numpy()

    order = order_by(in_run, position)
    begins = changes(in_run.take(order))
    counted = np.cumsum(begins | changes(position.take(order)))
    nth = np.empty(len(row), np.int64)
    nth[order] = counted - np.maximum.accumulate(counted * begins)

    line = Groups(same, copies["stream"].to_numpy(), nth)
    arrival = copies["arrival"].to_numpy().astype(np.int64) << 32 | row
    counts, newest, earliest = np.tile(np.arange(len(rows)), (3, 1))
    counts[row] = line.extreme(np.minimum, arrival).take(line.of_rows) & 2**32 - 1
    newest[row] = line.extreme(np.maximum, arrival).take(line.of_rows) & 2**32 - 1
    earliest[row] = line.extreme(np.minimum, row).take(line.of_rows)
    # A later import may have read more from the same line, such as its response time.
    filled = [one.fill_null(one.gather(newest)) for one in rows if one.has_nulls()]
    rows = rows.with_columns(*filled, duplicate=counts != np.arange(len(rows)))
    return rows[np.argsort(earliest, kind="stable")]
