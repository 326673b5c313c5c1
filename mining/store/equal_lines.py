"""Pairs the files that hold the same line."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.coded import changes, order_by

MOST_COPIES = 8
"""Of one line in a file, and of files that hold it. Every two are compared."""


@dataclass(frozen=True)
class EqualLines:
    """The lines that several files hold. A holding is one file's copies of one line."""

    same: NDArray
    """For each holding, which line it is."""
    holder: NDArray
    """Its file's place in the order of arrival."""
    copies: NDArray
    first: NDArray
    """Where its copies begin in `numbers`."""
    numbers: NDArray
    """Of the lines, in their files."""
    later: NDArray
    earlier: NDArray
    """With `later`, the pairs of holdings of one line."""

    @classmethod
    def among(cls, rows: pl.DataFrame, files: pl.DataFrame) -> EqualLines:
        """`rows` are `same`, file and line. `files` are in their order of arrival."""
        places = pl.int_range(len(files), eager=True)
        holder = rows["file"].replace_strict(files["file"], places).to_numpy()
        order = order_by(rows["same"].to_numpy(), holder)
        same, holder = rows["same"].to_numpy().take(order), holder.take(order)
        first = np.flatnonzero(changes(same) | changes(holder))
        same, holder, holdings = same.take(first), holder.take(first), np.arange(len(first))
        oldest = np.maximum.accumulate(holdings * changes(same))
        later, nth = _counted_out(np.minimum(holdings - oldest, MOST_COPIES))
        copies = np.diff(first, append=len(order))
        numbers = rows["line"].to_numpy().take(order).astype(np.int64)
        return cls(same, holder, copies, first, numbers, later, oldest.take(later) + nth)

    def matches(self, pairs: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Each copy with each of the other holding: the pair, and the numbers of both lines."""
        later, earlier = self.later.take(pairs), self.earlier.take(pairs)
        own, theirs = (np.minimum(self.copies.take(one), MOST_COPIES) for one in (later, earlier))
        place, nth = _counted_out(own * theirs)
        own, theirs = np.divmod(nth, theirs.take(place))
        own, theirs = own + self.first[later[place]], theirs + self.first[earlier[place]]
        return pairs.take(place), self.numbers.take(own), self.numbers.take(theirs)


def _counted_out(counts: NDArray) -> tuple[NDArray, NDArray]:
    """Each place as often as its count says, and which time it is.

    >>> [numbers.tolist() for numbers in _counted_out(np.array([2, 0, 1]))]
    [[0, 0, 2], [0, 1, 0]]
    """
    places = np.repeat(np.arange(len(counts)), counts)
    return places, np.arange(len(places)) - (np.cumsum(counts) - counts).take(places)
