"""Changing the record. Each function gives all the packs afterwards, and writes only new ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from mining.sessions.coded import Coded
from mining.store.days import reread
from mining.store.duplicates import OVERLAPS
from mining.store.folders import scan
from mining.store.layout import Span, spans_of
from mining.store.overlaps import Shared, copied_streams, overlaps_of, shared_lines
from mining.store.packs import Lines, Pack
from mining.store.privacy import Privacy
from mining.work import Work


def added(packs: Sequence[Pack], new: Sequence[Pack], zone: str, work: Work) -> list[Pack]:
    """With the lines of the `new` packs, which may be of any days."""
    spans = spans_of([*packs, *new])
    overlaps = _overlaps(spans, new, work.part(0, 0.3))
    overlapping = pl.concat([overlaps["file"], overlaps["other"]]).implode()

    def stands(span: Span) -> bool:
        only = span.holders[0]
        may_double = len(overlaps) and only in new and only.facts["files"] > 1
        return span.is_packed and not (
            may_double and only.read("files")["file"].is_in(overlapping).any()
        )

    def packed(span: Span, work: Work) -> Pack:
        lines = span.lines()
        lines = replace(lines, overlaps=pl.concat([lines.overlaps, overlaps]))
        return Pack.create(span.holders[0].path.parent, lines, zone)

    changed = [span for span in spans if not stands(span)]
    made = work.part(0.3, 1).map(packed, changed, "Putting the lines with their days")
    successors = dict(zip(changed, made, strict=True))
    return [successors.get(span, span.holders[0]) for span in spans]


def _overlaps(spans: list[Span], new: Sequence[Pack], work: Work) -> pl.DataFrame:
    fresh = set(new)

    def compared(span: Span, work: Work) -> Shared | None:
        rows = pl.concat(_requests(pack, span) for pack in span.holders)
        files = scan(span.holders, "files").unique("file")
        arrived = scan(fresh.intersection(span.holders), "files").select("file")
        lately = {*spans[max(spans.index(span) - 1, 0)].holders, *span.holders}
        known = copied_streams(scan(lately, "overlaps"), scan(lately, "files"))
        lines, holders, ids, copies = pl.collect_all([rows, files, arrived, known])
        return shared_lines(lines, holders, ids["file"], copies) if len(holders) > 1 else None

    mixed = [
        span
        for span in spans
        if fresh.intersection(span.holders) and sum(one.facts["files"] for one in span.holders) > 1
    ]
    shared = list(filter(None, work.map(compared, mixed, "Looking for lines imported before")))
    if not any(len(one.lines) for one in shared):
        return OVERLAPS.to_frame()
    holders = dict.fromkeys(pack for span in spans for pack in span.holders)
    return overlaps_of(shared, scan(holders, "files").collect())


def _requests(pack: Pack, span: Span) -> pl.LazyFrame:
    """As `shared_lines` wants them. Texts are hashed, as each pack has its own numbers for them."""
    words = pack.words("peer", "forwarded", "target")
    texts = [pl.lit(words[name].hash()).gather(pl.col(name)).alias(name) for name in words]
    rows = pack.scan("rows").filter(pl.col("day").is_between(span.first, span.last))
    return rows.select("fingerprint", "time", "file", "line", request=pl.struct(texts).hash())


def without_batch(packs: Sequence[Pack], batch: str, zone: str, work: Work) -> list[Pack]:
    """Without one import's lines. Their copies from other imports then count."""

    def others(lines: Lines) -> Lines:
        files = lines.files.filter(pl.col("batch") != batch)["file"].implode()
        return Lines.joined([lines.where(pl.col("file").is_in(files), pl.col("batch") != batch)])

    chosen = [pack for pack in packs if batch in pack.facts["batches"]]
    return _rewritten(packs, chosen, others, zone, work, "Removing the import's lines")


def cleaned(
    packs: Sequence[Pack], chosen: Sequence[Pack], privacy: Privacy, zone: str, work: Work
) -> list[Pack]:
    """With the chosen packs rewritten, where they hold what may no longer be kept."""

    def allowed(lines: Lines) -> Lines:
        requests, rejected = privacy.applied(lines.requests, lines.rejected)
        rejected = rejected.filter(pl.col("time") >= privacy.kept_from)
        if requests is lines.requests and rejected.equals(lines.rejected):
            return lines
        return replace(lines, requests=requests, rejected=rejected)

    return _rewritten(packs, chosen, allowed, zone, work, "Deleting what may not be kept")


def rezoned(packs: Sequence[Pack], was: str, zone: str, work: Work) -> list[Pack]:
    """In the days of another zone. The times of lines that name no zone are read in it too."""

    def moved(lines: Lines) -> Lines:
        rows = reread_lines(lines.requests.rows, was, zone)
        return replace(lines, requests=Coded(rows, lines.requests.words))

    packs = _rewritten(packs, packs, moved, zone, work.part(0, 0.5), "Changing the time zone")
    return added(packs, [], zone, work.part(0.5, 1))


def reread_lines(rows: pl.DataFrame, was: str, zone: str) -> pl.DataFrame:
    """With the times that name no zone read in another."""
    if "zoned" not in rows.columns:
        return rows
    local = pl.when(~pl.col("zoned")).then(reread(rows["time"], was, zone))
    return rows.with_columns(time=local.otherwise("time"))


def _rewritten(
    packs: Sequence[Pack],
    chosen: Sequence[Pack],
    change: Callable[[Lines], Lines],
    zone: str,
    work: Work,
    message: str,
) -> list[Pack]:
    def successor(pack: Pack, work: Work) -> Pack | None:
        before = pack.lines()
        if (after := change(before)) is before:
            return pack
        return Pack.create(pack.path.parent, after, zone) if len(after) else None

    successors = dict(zip(chosen, work.map(successor, chosen, message), strict=True))
    return [kept for pack in packs if (kept := successors.get(pack, pack))]
