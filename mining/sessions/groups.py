"""Sums by coded keys. Where these are small numbers, no hashing is needed, which is far quicker."""

from __future__ import annotations

from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.sessions.coded import DENSE, distinct


def numbers_of(column: pl.Series) -> NDArray:
    """Days, truths, categories or small numbers as keys. Null gets a number of its own."""
    numbers = column.to_physical().cast(pl.Int64)
    return numbers.fill_null(cast(int, numbers.min() or 0) - 1).to_numpy()


class Groups:
    """The rows that agree in all keys, in order of those. A key is a truth, or has 32 bits.

    >>> groups = Groups(np.array([7, 5, 7, 7]), np.array([True, True, True, False]))
    >>> groups.rows.tolist(), groups.sizes.tolist(), groups.sum(np.array([1, 2, 4, 8])).tolist()
    ([1, 3, 2], [1, 1, 2], [2, 8, 5])
    """

    def __init__(self, *keys: NDArray) -> None:
        combined, span = np.zeros(len(keys[0]), np.int64), 1
        for key in keys if len(combined) else ():
            least, most = int(key.min()), int(key.max())
            if least == most:
                continue
            if span <= DENSE < span * (most - least + 1) or span >= 2**31:
                found, combined = distinct(combined)
                span = len(found)
            span *= most - least + 1
            combined *= most - least + 1
            combined += key
            combined -= least
        found, self.of_rows = distinct(combined)
        self.rows = np.empty(len(found), np.int64)
        """One row of each group."""
        self.rows[self.of_rows] = np.arange(len(combined))

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.of_rows)

    def sum(self, values: NDArray) -> NDArray:
        kind = np.result_type(values, np.int64)
        sums = np.zeros(len(self.rows), kind)
        np.add.at(sums, self.of_rows, values.astype(kind, copy=False))
        return sums

    def extreme(self, which: np.ufunc, values: NDArray) -> NDArray:
        """`np.minimum` or `np.maximum` of each group's values."""
        found = values.take(self.rows)
        which.at(found, self.of_rows, values)
        return found
