"""Reading the lines that format 1 stored, which lay in folders by import."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from mining.logs.schema import REJECTED, REQUEST
from mining.sessions.coded import Coded, Words
from mining.store.days import HOUR
from mining.store.folders import Folder
from mining.store.packs import Lines, Pack
from mining.store.writing import LogFile
from mining.work import Work


def stored_lines(root: Path, names: Sequence[str], work: Work) -> Iterator[Lines]:
    """`names` are the manifest's `segments`, in order of import."""
    files: dict[tuple[str, int], LogFile] = {}
    for done, name in enumerate(names):
        work.report(done / len(names), "Sorting the stored lines by day")
        folder = Folder(root / name)
        rows, texts = folder.read("rows"), folder.read("words")["word"]
        missing = [column for column in REQUEST if column not in rows.columns]
        rows = rows.with_columns(pl.lit(None, REQUEST[column]).alias(column) for column in missing)
        words: Words = {
            column: texts.slice(*place).rename(column)
            for column, place in folder.facts["words"].items()
        }
        batch, file = folder.facts["batch"], LogFile(folder.facts["batch"], -1)
        for (number,), own in rows.group_by("file", maintain_order=True):
            file = files.setdefault((batch, number), LogFile(batch, number, imported=len(files)))
            yield file.lines(own, REJECTED.to_frame(), words)
        yield file.lines(rows.clear(), folder.read("rejected"), words)


def retimed(packs: Sequence[Pack], new: Sequence[Pack], zone: str) -> list[Pack]:
    """With lines of format 1 at the times that their copies in the `new` packs have.

    Format 1 did not note which times name no zone, so its lines stay when the zone is corrected.
    Unless they move now, their copies would pass for other lines.
    """
    # A whole day apart, equal lines may be two, since some take their date from a header.
    has_moved = (pl.col("read") - pl.col("time")).abs().is_between(1, 24 * HOUR - 1)

    def successor(pack: Pack) -> Pack:
        near = [
            one
            for one in new
            if one.first_day <= pack.last_day + 1 and one.last_day >= pack.first_day - 1
        ]
        if not near or not pack.scan("rows").select(pl.col("zoned").has_nulls()).collect().item():
            return pack
        copies = pl.concat(
            one.scan("rows").filter(zoned=False).select("fingerprint", read="time") for one in near
        )
        moves = (
            pack.scan("rows")
            .with_row_index("row")
            .filter(pl.col("zoned").is_null())
            .join(copies, "fingerprint")
            .filter(has_moved)
            .select("row", "read")
            .collect()
        )
        if moves.is_empty():
            return pack
        lines = pack.lines()
        rows = lines.requests.rows
        rows = rows.with_columns(rows["time"].clone().scatter(moves["row"], moves["read"]))
        lines = replace(lines, requests=Coded(rows, lines.requests.words))
        return Pack.create(pack.path.parent, lines, zone)

    return list(map(successor, packs))
