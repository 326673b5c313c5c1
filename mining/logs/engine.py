"""Runs the format declarations over one block of lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import repeat

import polars as pl
from xxhash import xxh64_intdigest

from mining.json_files import DEEPEST, is_too_deep
from mining.logs.declaration import Format, Options, Shape
from mining.logs.fields import NO_REQUEST
from mining.logs.formats import w3c
from mining.logs.lines import Cut, Lines
from mining.logs.masking import mask_lines
from mining.logs.meaning import interpret, joined
from mining.logs.schema import MEDIA, REJECTED, REQUEST
from mining.logs.text import MAX_LINE, TOO_LONG, Chunk
from mining.logs.wrappers import MAX_LAYERS, unwrap

WORTH_SCANNING = 1000  # lines
_SAMPLE = 32
_SHOWN = 500  # characters of a rejected line
_NO_LINE = r"^[\s\x1a]*(?:#|$)"
MESSAGE = (
    r"[0-9/]{10} [0-9:]{8} \[[a-z]+\] |\[[A-Z][a-z]{2} [A-Z][a-z]{2} [^\]]+\] \[[a-z_0-9:]+\] "
)
"""How lines of nginx's and Apache's error logs begin."""
_OF_PROCESS = rf"^(?:{MESSAGE})(?:[0-9]+#[0-9]+: |\[pid [0-9]+)"

Found = tuple[Format, Shape, Cut]


@dataclass
class Parsed:
    format: str
    """The title of the format that most lines had; empty if none had any."""
    requests: pl.DataFrame
    rejected: pl.DataFrame
    words: dict[str, pl.Series] = field(default_factory=dict)


@dataclass
class Habit:
    """The layer and shape that the scanner last found in a file, which it tries first."""

    last: tuple[int, int] | None = None


def parse(
    chunk: Chunk, formats: Sequence[Format], options: Options, habit: Habit | None = None
) -> Parsed:
    """Each line is read by the first shape that it fits, so a file may change its format.

    With a `habit`, a compiled scanner takes the plain lines first. The result is the same.
    """
    if header := chunk.fields and w3c.from_header(chunk.fields, chunk.day, chunk.software):
        formats = [header, *(format for format in formats if not format.utc)]
    shapes = [(format, shape) for format in formats for shape in format.shapes]
    lines = Lines(pl.int_range(chunk.count, dtype=pl.UInt32, eager=True), chunk.data)
    prints = _fingerprints(lines, options.key, habit is not None)

    found: list[Found] = []
    rest = lines
    for no_line in (format.no_line for format in formats if format.no_line):
        rest = rest.filter(~rest.text.str.contains(no_line))
    if len(formats) == 1 or not _is_error_log(chunk, rest):
        rest = _match(_scan(rest, shapes, found, habit) if habit else rest, shapes, found)

    titles: Counter[str] = Counter()
    tables = []
    for format, shape, cut in found:
        titles[format.title] += len(cut.rows)
        tables += [interpret(part, format, shape, options) for part in format.mend(cut)]
    requests, rejected, words = REQUEST.to_frame(), [_unmatched(rest, titles)], {}
    if tables:
        whole = joined(tables)
        table, words = whole.rows, whole.words
        if table["reason"].null_count() < len(table):
            refused = table.filter(pl.col("reason").is_not_null()).select("row", "reason")
            rejected.append(refused.with_columns(text=lines.pick(refused["row"])))
            table = table.filter(pl.col("reason").is_null())
        prints = prints.gather(table["row"])
        if "fingerprint" in table:  # lines with an id are the same however they are written
            prints = table["fingerprint"].fill_null(prints)
        table = table.with_columns(line=pl.col("row") + chunk.first_line, fingerprint=prints)
        requests = table.select(*REQUEST, *(name for name in MEDIA if name in table))
    title = titles.most_common(1)[0][0] if titles else ""
    return Parsed(title, requests, _rejected(pl.concat(rejected), chunk.first_line, options), words)


def _is_error_log(chunk: Chunk, lines: Lines) -> bool:
    """A folder of logs often holds as many of these, and to try every format on them is slow."""
    begins_so = re.match(_OF_PROCESS.encode(), chunk.data)
    return bool(begins_so) and lines.text.str.contains(_OF_PROCESS).all()


def _fingerprints(lines: Lines, key: bytes, scan: bool) -> pl.Series:
    """XXH64, whose output is frozen by its specification, seeded from the key."""
    seed = int.from_bytes(blake2b(key, digest_size=8).digest(), "little")
    if scan:
        from mining.logs.scanner import fingerprints

        return fingerprints(lines, seed)
    each = lines.data.split(b"\n")[:-1]
    return pl.Series(list(map(xxh64_intdigest, each, repeat(seed))), dtype=pl.UInt64)


def _scan(
    lines: Lines, shapes: list[tuple[Format, Shape]], found: list[Found], habit: Habit
) -> Lines:
    """Add to `found` with the scanner, for each shape that a sample shows, and return the rest."""
    from mining.logs import scanner

    untried = [(depth, *pair) for depth in range(MAX_LAYERS + 1) for pair in shapes]
    untried.sort(key=lambda choice: (choice[0], id(choice[2])) != habit.last)
    samples: list[Lines] = []
    for depth, format, shape in untried:
        if len(lines) < WORTH_SCANNING:
            break
        while len(samples) <= depth:
            samples.append(unwrap(samples[-1]) if samples else lines.sample(_SAMPLE))
        if not len(samples[depth]) or not len(shape.cut(samples[depth]).rows):
            continue
        layer = lines
        for sample in samples[:depth]:
            layer = scanner.unwrap(layer, sample)
        if len((cut := scanner.scan(shape, layer)).rows):
            if not found:
                habit.last = depth, id(shape)
            found.append((format, shape, cut))
            lines, samples = lines.without(cut.rows), []
    return lines


def _match(lines: Lines, shapes: list[tuple[Format, Shape]], found: list[Found]) -> Lines:
    """Add to `found` by regex, and return the lines that fit nothing."""
    for loose in (False, True):
        layer = _tidied(lines) if loose and len(lines) else lines
        for _ in range(MAX_LAYERS + 1):
            if not len(layer):
                break
            if (blank := layer.text.str.contains(_NO_LINE)).any():
                lines, layer = lines.without(layer.rows.filter(blank)), layer.filter(~blank)
            for format, shape in shapes:
                if len(layer) and len((cut := shape.cut(layer, loose)).rows):
                    found.append((format, shape, cut))
                    lines, layer = lines.without(cut.rows), layer.without(cut.rows)
            layer = unwrap(layer)
    return lines


def _tidied(lines: Lines) -> Lines:
    """Without what a terminal or a web page adds to copied lines: colours, and hard spaces."""
    text = lines.text.str.replace_all(r"\x1b\[[0-9;]*[mK]", "").str.replace_all("\xa0", " ")
    return Lines(lines.rows, text)


def _unmatched(lines: Lines, titles: Counter[str]) -> pl.DataFrame:
    if not len(lines):
        return pl.DataFrame(schema={"row": pl.UInt32, "reason": pl.String, "text": pl.String})
    text = pl.col("text")
    expected = f"the format ({titles.most_common(1)[0][0]})" if titles else "any known format"
    is_deep = lines.text.str.contains(r"^\s*[\[{]") & (lines.text.str.len_bytes() > DEEPEST)
    if len(long := is_deep.arg_true()):
        is_deep = is_deep.scatter(long, list(map(is_too_deep, lines.text.gather(long))))
    reason = (
        pl.when(text.str.starts_with(TOO_LONG))
        .then(pl.lit(f"longer than the limit of {MAX_LINE >> 20} MB a line"))
        .when(is_deep)
        .then(pl.lit(f"JSON that is nested deeper than the limit of {DEEPEST}"))
        .when(text.str.contains(MESSAGE))
        .then(pl.lit(NO_REQUEST))
        .otherwise(pl.lit(f"does not fit {expected}"))
    )
    table = pl.DataFrame({"row": lines.rows, "text": lines.text})
    return table.select("row", reason.alias("reason"), text.str.strip_prefix(TOO_LONG))


def _rejected(table: pl.DataFrame, first_line: int, options: Options) -> pl.DataFrame:
    if table.is_empty():
        return REJECTED.to_frame()
    table = table.sort("row")
    # Masked before the last cut, which could leave too little of a secret to know it by.
    text = table["text"].str.head(4 * _SHOWN)
    text = (mask_lines(text) if options.masked else text).str.head(_SHOWN)
    return table.select(line=pl.col("row") + first_line, reason="reason", text=text)
