"""From log files to packs that no dataset holds yet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from os import PathLike, fspath, sep
from pathlib import Path
from typing import Any

import polars as pl

from mining import logs
from mining.errors import InputError
from mining.logs.reader import NoLogError
from mining.logs.small_files import MANY_FILES, SmallFiles, small_content
from mining.logs.sources import Found, files_in, rotated_first
from mining.plain_text import cleaned
from mining.sessions.coded import Coded, Words
from mining.store.duplicates import FILES
from mining.store.packs import Lines, Pack
from mining.store.writing import LogFile, Writer
from mining.work import Work

Paths = Sequence[str | PathLike[str]]

_AFTER_SMALL_FILES = 2**32


@dataclass
class Reading:
    """What was read for one import."""

    names: list[str] = field(default_factory=list)
    formats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    requests: int = 0
    rejected: int = 0
    times: list[int] = field(default_factory=list)
    """The earliest and the latest."""
    first_rejected: str = ""

    def count(self, block: logs.Block, name: str) -> None:
        time = block.requests["time"].to_numpy()
        times = [int(time.min()), int(time.max())] if len(time) else []
        self.add(Reading([], [block.format], [], len(time), len(block.rejected), times))
        if len(block.rejected) and not self.first_rejected:
            line, reason = block.rejected.select("line", "reason").row(0)
            self.first_rejected = f"{name}:{line}: {reason}"

    def add(self, other: Reading) -> None:
        self.names += other.names
        self.formats = list(dict.fromkeys([*self.formats, *other.formats]))
        self.notes += other.notes
        self.requests += other.requests
        self.rejected += other.rejected
        times = self.times + other.times
        self.times = [min(times), max(times)] if times else []
        self.first_rejected = self.first_rejected or other.first_rejected


def read_logs(
    paths: Paths, format: str | None, like: LogFile, writer: Writer, work: Work
) -> tuple[list[Pack], Reading]:
    """`like` gives the files their import and their stream."""
    if not paths:
        raise InputError("No log file was given.")
    given = rotated_first([fspath(path) for path in paths])
    options = {"format": format, "zone": writer.zone, "key": writer.privacy.key, "coded": True}
    files = [file for path in given for file in _files(path)]
    # Files go by their own names: the folders above them are the server's business.
    parents = {f"{Path(path).parent}{sep}" for path in given}
    importing = _Importing(like, sorted(parents, key=len, reverse=True), options)

    packs, reading = [], Reading()
    if len(files) > MANY_FILES and "-" not in given:
        small = SmallFiles(list(map(importing.shortened, files)), _contents(files, work))
        packs = writer.write(small_lines(small, like, reading, **options))
        reading.names += compress(small.names, small.was_read)
        given = [files[number] for number in small.alone] if reading.requests else given

    # As one stream, so that a day that runs on into the next file is stored only once.
    try:
        packs += writer.write(importing.lines(given, reading, work)) if given else []
    except NoLogError as error:
        if not reading.requests:
            raise
        reading.notes += map(importing.shortened, error.passed_over)
    if not reading.requests:
        raise InputError(f"{reading.first_rejected}; no line of the log is a request")
    return packs, reading


def small_lines(
    files: SmallFiles, like: LogFile, reading: Reading, **options: Any
) -> Iterator[Lines]:
    """The files take the numbers from that of `like` on."""
    for block in files.blocks(skipped=reading.notes.append, **options):
        named = files.names[block.rejected["number"][0]] if len(block.rejected) else ""
        reading.count(block, named)
        yield lines_of_many(like, files.names, block.requests, block.rejected, block.words)


def lines_of_many(
    like: LogFile,
    names: Sequence[str],
    requests: pl.DataFrame,
    rejected: pl.DataFrame,
    words: Words,
) -> Lines:
    """As `LogFile.lines`, where the column `number` gives each line's file among the `names`."""
    extents = requests.group_by("number").agg(begins=pl.first("time"), ends=pl.last("time"))
    ids = [LogFile(like.batch, like.number + number, imported=0).id for number in extents["number"]]
    extents = extents.with_columns(file=pl.Series(ids, dtype=pl.Int64))
    files = extents.with_columns(
        number=pl.col("number") + like.number,
        batch=pl.lit(like.batch),
        imported=pl.lit(like.imported),
        stream=pl.lit(like.stream or None, pl.String),
    )

    def of_file(table: pl.DataFrame, column: str) -> pl.Series:
        return table["number"].replace_strict(
            extents["number"], extents[column], default=None, return_dtype=pl.Int64
        )

    named = pl.Series([names[number] for number in rejected["number"]], dtype=pl.String)
    one = replace(like).lines(requests.drop("number"), rejected.with_columns(file=named), words)
    return Lines(
        Coded(one.requests.rows.with_columns(file=of_file(requests, "file")), one.requests.words),
        one.rejected.with_columns(time=of_file(rejected, "ends").fill_null(one.rejected["time"])),
        files.select(*FILES).cast(FILES),
    )


def _files(path: str) -> Sequence[str]:
    return files_in(str(Path(path))) if path and Path(path).is_dir() else [path]


def _contents(paths: Sequence[str], work: Work) -> Iterator[bytes | None]:
    for done, path in enumerate(paths):
        if not done % 1000:
            work.report(done / len(paths), "Reading small files")
        is_file = isinstance(path, Found) or Path(path).is_file()  # a pipe can be read only once
        yield small_content(path) if is_file else None


@dataclass(frozen=True)
class _Importing:
    like: LogFile
    parents: list[str]
    options: dict[str, Any]

    def shortened(self, text: str) -> str:
        return cleaned(text.removeprefix(next(filter(text.startswith, self.parents), "")))

    def lines(self, paths: list[str], reading: Reading, work: Work) -> Iterator[Lines]:
        def skipped(note: str) -> None:
            reading.notes.append(self.shortened(note))

        file = None
        for block in logs.read(paths, skipped=skipped, work=work, **self.options):
            number = _AFTER_SMALL_FILES + block.number
            if file is None or file.number != number:
                file = replace(self.like, number=number, name=self.shortened(block.file))
                reading.names.append(file.name)
            reading.count(block, file.name)
            yield file.lines(block.requests, block.rejected, block.words)
