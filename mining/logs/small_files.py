"""Many small logs, parsed as one. To parse a file costs as much as some thousand lines do."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from isal import isal_zlib
from isal.igzip_lib import IsalError

from mining.errors import InputError
from mining.logs.arrays import one_a_line
from mining.logs.engine import MESSAGE
from mining.logs.reader import Block, read
from mining.logs.schema import REJECTED
from mining.logs.sources import Stream
from mining.logs.text import MAX_LINE

SMALL_BYTES = 256 << 10
"""On disk. A larger file gains little."""
MANY_FILES = 100
"""More than so many are no live logs, but a folder of finished ones."""

_MOST_UNPACKED = 16 << 20
_PIECE = 1 << 19
_HEADER = re.compile(rb"(?:#.*\n)*")
_HAS_TIME = re.compile(rb".*?(?:\d\d:\d\d|\d{9})")  # which a table's header has not
_ERROR_LOG = re.compile(MESSAGE.encode())  # which would be parsed here in vain, and then alone


def small_content(path: str) -> bytes | None:
    """None for a file that is large, or that can't be opened."""
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            content = b""
            while len(content) <= SMALL_BYTES and (more := os.read(file, 1 << 15)):
                content += more
            return content if len(content) <= SMALL_BYTES else None
        finally:
            os.close(file)
    except OSError:
        return None


class SmallFiles:
    """Reads those `contents` that are plain or gzipped lines, and leaves the others `alone`.

    A content is None where it was not at hand.
    """

    def __init__(self, names: Sequence[str], contents: Iterable[bytes | None]) -> None:
        self.names = names
        self.was_read = np.zeros(len(names), bool)
        self._texts = (
            (number, *parts)
            for number, content in enumerate(contents)
            if content and (parts := _header_and_lines(content))
        )
        self._next: tuple[int, bytes, bytes] | None = None

    @property
    def alone(self) -> list[int]:
        """After `blocks`: the files that gave no request. `read` takes them, or says why not."""
        return np.flatnonzero(~self.was_read).tolist()

    def blocks(self, **options: Any) -> Iterator[Block]:
        """As from `read`, but of many files. Both tables give each line's file as `number`."""
        self._next = next(self._texts, None)
        while self._next:
            yield from self._run(self._next[0], self._next[1], options)

    def _run(self, first: int, header: bytes, options: dict[str, Any]) -> Iterator[Block]:
        """Of the next files that have this header."""
        numbers, starts = [], [header.count(b"\n")]

        def pieces() -> Iterator[bytes]:
            held, size = [header], 0
            while self._next and self._next[1] == header:
                number, _, lines = self._next
                numbers.append(number)
                starts.append(starts[-1] + lines.count(b"\n"))
                held.append(lines)
                self._next = next(self._texts, None)
                if (size := size + len(lines)) >= _PIECE:
                    yield b"".join(held)
                    held, size = [], 0
            yield b"".join(held)

        def placed(table: pl.DataFrame) -> pl.DataFrame:
            known = np.array(starts[:])  # which the reader's thread goes on filling
            line = table["line"].to_numpy()
            place = np.searchsorted(known, line) - 1
            return table.with_columns(
                line=(line - known[place] + known[0]).astype(np.uint32),
                number=np.array(numbers[:])[place],
            )

        has_begun, held = False, REJECTED.to_frame().with_columns(number=pl.lit(0, pl.Int64))
        try:
            for block in read([Stream(self.names[first], pieces())], **options):
                has_begun, requests = True, placed(block.requests)
                self.was_read[requests["number"].to_numpy()] = True
                held = pl.concat([held, placed(block.rejected)])
                is_due = self.was_read[held["number"].to_numpy()]
                yield replace(block, requests=requests, rejected=held.filter(is_due))
                held = held.filter(~is_due)
        except InputError:
            if has_begun or not numbers:
                raise


def _header_and_lines(content: bytes) -> tuple[bytes, bytes] | None:
    """None for whatever might be read otherwise in the midst of other files."""
    if content.startswith(b"\x1f\x8b"):
        unpacker = isal_zlib.decompressobj(31)
        try:
            content = unpacker.decompress(content, _MOST_UNPACKED)
        except IsalError:  # type: ignore[misc]
            return None
        if not unpacker.eof or unpacker.unused_data:
            return None
    if content.startswith((b"[", b"{")):
        content = b"".join(one_a_line([content], MAX_LINE))
    end = _HEADER.match(content).end()  # type: ignore[union-attr]
    lines = content[end:] if content.endswith(b"\n") else content[end:] + b"\n"
    is_text = b"\0" not in lines and (b"\r" not in lines or b"\n" in content)
    has_headers = b"#" in lines and b"#Fields:" in lines
    if not is_text or has_headers or not _HAS_TIME.match(lines) or _ERROR_LOG.match(lines):
        return None
    return content[:end], lines
