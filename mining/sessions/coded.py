"""Requests with their text as numbers, so that string work is done once per distinct value."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from mining import logs

TEXTS = ("peer", "forwarded", "method", "target", "referrer", "agent", "host")

DENSE = 4_000_000
"""Up to so many codes, a table with a place for each is quicker than a sort."""

Words = dict[str, pl.Series]
Lookup = tuple[pl.Series, NDArray]
"""Distinct values, and each row's place among them."""


@dataclass(frozen=True)
class Coded:
    """In `rows`, each column of `TEXTS` holds places in `words[column]`, whose last is null."""

    rows: pl.DataFrame
    words: Words

    @classmethod
    def of(cls, blocks: Iterable[tuple[pl.DataFrame, Words]]) -> Coded:
        """From tables of requests, each with the words for those columns that are coded already.

        Each table is let go before the next is asked for.
        """
        tables, parts = [], []
        for table, words in blocks:
            parts.append({name: _in_use(table[name], words.get(name)) for name in TEXTS})
            tables.append(table.with_columns(**dict.fromkeys(TEXTS)))
        words, codes = {}, {}
        for name in TEXTS:
            texts, places = zip(*(part.pop(name) for part in parts), strict=True)
            words[name], ids = numbered_texts(pl.concat(texts).rename(name))
            by_block = np.split(ids, np.cumsum([len(some) for some in texts[:-1]], dtype=int))
            codes[name] = np.concatenate(list(map(np.take, by_block, places)))
        return cls(pl.concat(tables, how="diagonal", rechunk=True).with_columns(**codes), words)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> NDArray:
        return self.rows[column].to_numpy()

    def text(self, column: str) -> pl.Series:
        return self.words[column].gather(self.rows[column])

    def has(self, column: str) -> NDArray[np.bool_]:
        return self[column] != len(self.words[column]) - 1

    def clients(self, trusted: Iterable[str]) -> Lookup:
        """Who really asked, behind any proxies: addresses, and each row's place among them."""
        peers, lists = self.words["peer"], self.words["forwarded"]
        if len(lists) == 1:
            return peers.rename("client"), self["peer"]
        pairs = self["peer"].astype(np.int64) * len(lists) + self["forwarded"]
        pairs, places = distinct(pairs)
        chains = pl.DataFrame([peers.gather(pairs // len(lists)), lists.gather(pairs % len(lists))])
        return chains.select(logs.client(list(trusted))).to_series(), places


def _in_use(column: pl.Series, words: pl.Series | None) -> Lookup:
    """A block's texts, and each row's place among them."""
    if column.null_count() == len(column):
        return pl.Series([None], dtype=pl.String), np.zeros(len(column), np.uint8)
    if words is None:
        words, places = numbered_texts(column.cast(pl.String))
        return words + "", places  # a copy, which lets go of the block's text
    # An unused word must not be kept: no erasure would find it.
    used, places = distinct(column.to_numpy())
    return words.gather(used) if len(used) < len(words) else words, places


class Names:
    """A name for each code below `size`. It is worked out when first asked for, and only once."""

    def __init__(self, size: int) -> None:
        self._names = pl.Series("page", [], pl.String).clear(size)
        self._unknown = np.ones(size, bool)

    def of(self, codes: NDArray, work_out: Callable[[NDArray], pl.Series]) -> Lookup:
        codes, places = distinct(codes)
        if len(new := codes[self._unknown[codes]]):
            self._names.scatter(new, work_out(new))
            self._unknown[new] = False
        return self._names.gather(codes), places


def numbered_texts(texts: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """The distinct texts and then null, and each text's place among them."""
    rows = texts.to_frame("text").with_row_index()
    firsts = rows.select(pl.first("index").over("text")).to_series().to_numpy()
    absent = texts.is_null().to_numpy()
    new = (firsts == np.arange(len(texts))) & ~absent
    places = np.cumsum(new, dtype=np.uint32)[firsts] - np.uint32(1)
    places[absent] = new.sum()
    return texts.filter(new).extend_constant(None, 1), places


def hashes_of(texts: pl.Series) -> NDArray[np.uint64]:
    """Never 0, but for null. They are stored, so they must not come from Polars' own hash."""
    encoded = texts.fill_null("").cast(pl.Binary).to_list()
    hashes = np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(texts))
    return np.where(texts.is_null(), np.uint64(0), hashes | np.uint64(1))


def identity(first: NDArray, second: NDArray) -> NDArray[np.int64]:
    """One number for each pair of integers, small enough for JavaScript to hold exactly."""
    mixed = first.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(32)
    mixed += second.astype(np.uint64)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)).view(np.int64)


def changes(values: NDArray) -> NDArray[np.bool_]:
    """True at the first value, and at each that differs from the one before."""
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def stable_order(values: NDArray) -> NDArray[np.int64]:
    """As a stable `argsort` of integers, but by NumPy's plain sort, which is much faster.

    >>> stable_order(np.array([2**62 + 1, 5, 2**62, 5])).tolist()
    [1, 3, 2, 0]
    """
    if not len(values):
        return np.zeros(0, np.int64)
    row_bits, least = len(values).bit_length(), int(values.min())
    lost_bits = max((int(values.max()) - least).bit_length() + row_bits - 63, 0)
    keys = (values.astype(np.int64) >> lost_bits) - (least >> lost_bits)
    keys = keys.view(np.uint64) << np.uint64(row_bits) | np.arange(len(values), dtype=np.uint64)
    keys.sort()
    order = keys.view(np.int64) & (1 << row_bits) - 1
    in_order = values.take(order)
    if (in_order[1:] < in_order[:-1]).any():  # The leading bits nearly always decide.
        return order.take(np.argsort(in_order, kind="stable"))
    return order


def order_by(*keys: NDArray) -> NDArray[np.int64]:
    """The same by several keys, of which the first counts most.

    >>> order_by(np.array([1, 0, 1]), np.array([7, 9, 5])).tolist()
    [1, 2, 0]
    """
    order = stable_order(keys[-1])
    for key in reversed(keys[:-1]):
        order = order.take(stable_order(key.take(order)))
    return order


def distinct(codes: NDArray) -> tuple[NDArray, NDArray]:
    """As `np.unique` with its inverse, without a sort where the codes are few."""
    most = int(codes.max(initial=0))
    if most > min(DENSE, 100 * len(codes)) or codes.min(initial=0) < 0:
        order = stable_order(codes)
        in_order = codes.take(order)
        new, places = changes(in_order), np.empty(len(codes), np.int64)
        places[order] = np.cumsum(new) - 1
        return in_order.compress(new).astype(np.int64), places
    codes = codes.astype(np.intp, copy=False)
    present, places = np.zeros(most + 1, bool), np.empty(most + 1, np.int64)
    present[codes] = True
    found = np.flatnonzero(present)
    places[found] = np.arange(len(found))
    return found, places.take(codes)
