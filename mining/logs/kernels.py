"""Compiled loops that cut lines into columns of distinct values. They know no format."""

import numpy as np

from mining.compiling import kernel
from mining.json_files import DEEPEST
from mining.logs.memory import (
    COLON,
    COMMA,
    DOT,
    LF,
    QUOTE,
    SPACE,
    TAB,
    ZERO,
    U,
    byte_at,
    closing_quote,
    find,
    half_at,
    inlined,
    inner,
    memcmp,
    memmove,
    memset,
    signed,
    starts,
    word_at,
)

# How a field of a layout ends.
TEXT, WORD, QUOTED, CELL, REST = range(5)
# The columns of a layout's steps.
KIND, LITERAL, LENGTH, SKIPS, COLUMN = range(5)

_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST, _DASH, _UNDERSCORE = b"{}[]-_"
_MIX = U(0x9E3779B97F4A7C15)
_MAX_DEPTH = 32
_BATCH = 256  # lines, which stay in the cache while all their columns are read


@inlined
def _field_end(kind: int, start: int, end: int, literal: int, length: int, skips: int) -> int:
    """Where the literal after a field begins, or -1 if it takes a regex to tell."""
    if kind == REST:
        return end if start == end or byte_at(start) == SPACE else -1
    if kind == QUOTED:
        return closing_quote(start, end)
    if kind == CELL and (start == end or byte_at(start) == SPACE):
        return -1
    if kind == CELL and byte_at(start) == QUOTE:
        return find(QUOTE, start + 1, end) + 1
    if not length or (kind != TEXT and byte_at(literal) == SPACE):
        if kind == TEXT:
            return end
        at = find(SPACE, start, end)
        while kind == WORD and start < at < end and byte_at(at - 1) == COMMA:
            at = find(SPACE, at + 1, end)
        return -1 if at + 2 < end and byte_at(at + 1) == COLON and byte_at(at + 2) == SPACE else at
    at = start - 1
    while skips >= 0:
        at = find(byte_at(literal), at + 1, end)
        if at == end:
            return -1
        skips -= starts(at, end, literal, length)
    return at if kind in (TEXT, CELL) or find(SPACE, start, at) == at else -1


@inner
def _cut_text(
    base: int,
    ends: np.ndarray,
    first: int,
    literals: np.ndarray,
    steps: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
) -> int:
    """Fill `rows` with the lines of a batch that fit and `spans` with their fields, and count them.

    The first step holds only the literal that opens a line.
    """
    words, count = np.intp(literals.ctypes.data), 0
    for row in range(first, min(first + _BATCH, len(ends))):
        at, end = base + (ends[row - 1] + 1 if row else 0), base + ends[row]
        fits = byte_at(at) != SPACE and byte_at(at) != ord("#")
        for step in range(len(steps)):
            literal, length = words + steps[step, LITERAL], steps[step, LENGTH]
            stop = at
            if step:
                stop = _field_end(steps[step, KIND], at, end, literal, length, steps[step, SKIPS])
            if stop < 0 or not starts(stop, end, literal, length):
                fits = False
                break
            column = steps[step, COLUMN]
            if column >= 0:
                spans[column, count, 0] = at - base
                spans[column, count, 1] = stop - base
            at = stop + length
        if fits and at == end and byte_at(end - 1) != SPACE:
            rows[count] = row
            count += 1
    return count


@kernel
def path_hash(parent: np.uint64, start: int, end: int) -> np.uint64:
    """Of a JSON key below `parent`, whatever its case, and with - for _."""
    value = parent * _MIX + U(1)
    for at in range(start, end):
        byte = byte_at(at)
        value = value * U(131) + U((_UNDERSCORE if byte == _DASH else byte) | 32)
    return value


@kernel
def slot_of(hashes: np.ndarray, path: np.uint64) -> int:
    """Where a path is in the table, or the empty place where it would be."""
    slot = signed(path * _MIX >> U(40)) & (len(hashes) - 1)
    while hashes[slot] and hashes[slot] != path:
        slot = (slot + 1) & (len(hashes) - 1)
    return slot


@inlined
def _after_blanks(at: int) -> int:
    while byte_at(at) == SPACE or byte_at(at) == TAB:
        at += 1
    return at


@inner
def _after_nested(at: int, end: int, around: int) -> int:
    """Of a list or object that lies `around` deep. If it goes too deep, the end of the line."""
    depth = 0
    while at < end:
        byte = byte_at(at)
        if byte == QUOTE:
            at = closing_quote(at + 1, end)
        depth += (byte | 32 == _OPEN) - (byte | 32 == _CLOSE)
        at += 1
        if around + depth > DEEPEST:
            return end
        if not depth:
            break
    return min(at, end)


@inner
def _cut_json(
    base: int,
    ends: np.ndarray,
    first: int,
    hashes: np.ndarray,
    wanted: np.ndarray,
    spans: np.ndarray,
    rows: np.ndarray,
) -> int:
    """The same for JSON. `hashes` is an open table of paths, and `wanted` their column and rank.

    A path that only leads to others has the column -1. Absent values get an empty span.
    """
    parents, ranks = np.zeros(_MAX_DEPTH, np.uint64), np.empty(len(spans), np.int64)
    count = 0
    for row in range(first, min(first + _BATCH, len(ends))):
        at, end = base + (ends[row - 1] + 1 if row else 0), base + ends[row]
        if byte_at(at) != _OPEN:
            continue
        for column in range(len(spans)):
            ranks[column] = len(hashes)
            spans[column, count, 0] = spans[column, count, 1] = 0
        depth = 0
        at = _after_blanks(at + 1)
        while byte_at(at) == QUOTE:
            stop = find(QUOTE, at + 1, end)
            path = path_hash(parents[depth], at + 1, stop)
            slot = slot_of(hashes, path)
            column = wanted[slot, 0]
            at = _after_blanks(min(stop + 1, end))
            if byte_at(at) != COLON:
                break
            start = stop = at = _after_blanks(at + 1)
            opening = byte_at(at)
            if opening == _OPEN and hashes[slot] and byte_at(_after_blanks(at + 1)) == QUOTE:
                depth += 1
                parents[depth] = path
                at = _after_blanks(at + 1)
                continue
            if opening == QUOTE:
                start, stop = at + 1, closing_quote(at + 1, end)
                at = min(stop + 1, end)
            elif opening in (_OPEN, _OPEN_LIST):
                at = _after_nested(at, end, depth + 1)
                if opening == _OPEN_LIST and byte_at(_after_blanks(start + 1)) == _OPEN:
                    stop = at
                elif opening == _OPEN_LIST and column >= 0 and at > start + 2:
                    start = _after_blanks(start + 1) + 1
                    stop = closing_quote(start, end)
                    if byte_at(start - 1) != QUOTE or stop + 2 != at:
                        break
            else:
                while at < end and byte_at(at) != COMMA and byte_at(at) != _CLOSE:
                    at += 1
                stop = start if opening == ord("n") else min(at, find(SPACE, start, at))
            if column >= 0 and stop > start and wanted[slot, 1] < ranks[column]:
                ranks[column] = wanted[slot, 1]
                spans[column, count, 0] = start - base
                spans[column, count, 1] = stop - base
            at = _after_blanks(at)
            while byte_at(at) == _CLOSE and depth >= 0:
                depth -= 1
                at = _after_blanks(at + 1)
            if depth < 0 or byte_at(at) != COMMA:
                break
            at = _after_blanks(at + 1)
        if depth < 0 and at == end:
            rows[count] = row
            count += 1
    return count


@inlined
def _short(start: int, length: int) -> np.uint64:
    """Fewer than eight bytes as one number, read in parts that may overlap."""
    if length >= 4:
        return U(half_at(start)) << U(32) | U(half_at(start + length - 4))
    if not length:
        return U(0)
    first, middle, last = byte_at(start), byte_at(start + length // 2), byte_at(start + length - 1)
    return U(first) << U(16) | U(middle) << U(8) | U(last)


@inlined
def _same(one: int, other: int, length: int) -> bool:
    if length < 8:
        return _short(one, length) == _short(other, length)
    return memcmp(one, other, length) == 0


@inlined
def _hash(start: int, length: int) -> np.uint64:
    if length < 8:
        return (_short(start, length) + U(length)) * _MIX
    end = start + length
    value, other = U(length) + word_at(start), word_at(end - 8)
    for at in range(start + 8, end - 16, 16):
        value = (value << U(27) | value >> U(37)) * _MIX + word_at(at)
        other = (other << U(27) | other >> U(37)) * _MIX + word_at(at + 8)
    value = (value ^ value >> U(29)) * _MIX + word_at(max(start, end - 16))
    value = (value ^ value >> U(29)) * _MIX + other
    return (value ^ value >> U(32)) * _MIX


@inlined
def _sexagesimal(at: int) -> int:
    """The number in `:07`, or -1."""
    tens, ones = signed(byte_at(at + 1)) - ZERO, signed(byte_at(at + 2)) - ZERO
    return tens * 10 + ones if byte_at(at) == COLON and 0 <= tens < 6 and 0 <= ones < 10 else -1


@inlined
def _to_hour(start: int, length: int) -> tuple[int, int]:
    """Cut a time back to its hour in place, as `times.split_clock` does: length and seconds."""
    end = start + length
    for at in range(end - 6, start - 1, -1):
        if byte_at(at) != COLON:
            continue
        minutes, seconds = _sexagesimal(at), _sexagesimal(at + 3)
        if minutes >= 0 and seconds >= 0:
            for digit in (1, 2, 4, 5):
                memset(at + digit, ZERO, 1)
            rest = at + 6
            if rest < end and byte_at(rest) == DOT:
                rest += 1
                while rest < end and ZERO <= byte_at(rest) <= ZERO + 9:
                    rest += 1
                if rest < end and byte_at(rest) == COMMA:
                    return length, 0  # no time has two fractions, as its pattern will find
                memmove(at + 6, rest, end - rest)
            return length - (rest - at - 6), minutes * 60 + seconds
    return length, 0


@inner
def _intern(
    base: int,
    spans: np.ndarray,
    table: np.ndarray,
    entries: np.ndarray,
    pool: np.ndarray,
    codes: np.ndarray,
    seconds: np.ndarray,
    used: int,
) -> int:
    """Give each span the number of its value, and add new values to `pool`, which holds `used`.

    `entries` has the count of values, and then each one's place and length in the pool. If
    `seconds` has room, the values are times.
    """
    values, mask = np.intp(pool.ctypes.data), len(table) - 1
    for row in range(len(codes)):
        start, length = base + spans[row, 0], signed(spans[row, 1] - spans[row, 0])
        if len(seconds):
            memmove(values + used, start, length)
            start = values + used
            length, seconds[row] = _to_hour(start, length)
        slot = signed(_hash(start, length) >> U(40)) & mask
        code = signed(table[slot])
        while code:
            if entries[code, 1] == length and _same(values + entries[code, 0], start, length):
                break
            slot = (slot + 1) & mask
            code = signed(table[slot])
        if not code:
            memmove(values + used, start, length)
            code = signed(entries[0, 0]) + 1
            table[slot] = entries[0, 0] = code
            entries[code, 0], entries[code, 1] = used, length
            used += length
        codes[row] = code - 1
    return used


@kernel
def cut(
    data: np.ndarray,
    ends: np.ndarray,
    is_json: bool,
    names: np.ndarray,
    steps: np.ndarray,
    clocks: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Cut lines into columns. `clocks` says which are times, which are cut back to the hour.

    Returns the lines that fit, their codes, the seconds cut off, the distinct values as lines of
    text with one column after the other, and how many each column has.
    """
    base, columns, size = np.intp(data.ctypes.data), len(clocks), 16
    while size < 1.5 * len(ends):
        size *= 2
    tables, entries = (
        np.zeros((columns, size), np.uint32),
        np.empty((columns, len(ends) + 1, 2), np.int32),
    )
    for column in range(columns):
        entries[column, 0, 0] = 0
    rows, codes = np.empty(len(ends), np.uint32), np.empty((columns, len(ends)), np.uint32)
    seconds, pool = np.empty((columns, len(ends)), np.int16), np.empty(len(data), np.uint8)
    spans = np.empty((columns, _BATCH + 1, 2), np.int32)
    count = used = 0
    for first in range(0, len(ends), _BATCH):
        if is_json:
            more = _cut_json(base, ends, first, names, steps, spans, rows[count:])
        else:
            more = _cut_text(base, ends, first, names, steps, spans, rows[count:])
        for column in range(columns):
            used = _intern(
                base,
                spans[column],
                tables[column],
                entries[column],
                pool,
                codes[column, count : count + more],
                seconds[column, count : count + more * clocks[column]],
                used,
            )
        count += more
    counts = np.empty(columns, np.int64)
    for column in range(columns):
        counts[column] = entries[column, 0, 0]
        used += counts[column]
    text, at = np.empty(used, np.uint8), 0
    for column in range(columns):
        for code in range(1, counts[column] + 1):
            start, length = entries[column, code, 0], entries[column, code, 1]
            memmove(np.intp(text.ctypes.data) + at, np.intp(pool.ctypes.data) + start, length)
            text[at + length] = LF
            at += length + 1
    return rows[:count], codes, seconds, text, counts
