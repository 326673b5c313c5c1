"""Visits that run past the border between two packs.

A pack owns the stays that start in it. It borrows their other lines from its neighbours, and lends
those of its own lines that belong to theirs. After that, each pack is derived by itself.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from mining.sessions.addresses import households
from mining.sessions.classify import OF_VISITORS
from mining.sessions.coded import TEXTS, Coded, changes, stable_order
from mining.sessions.cutting import cut
from mining.sessions.spellings import respelling
from mining.store.basis import Basis
from mining.store.folders import Folder, digest
from mining.store.packs import Pack
from mining.work import Work

_SETTLED = pl.Schema({"edges": pl.String, "row": pl.UInt32, "time": pl.Int64})
"""The lines that belong to this pack or an earlier one, as far as the next may meet them."""


def borders_of(
    basis: Basis, packs: Mapping[Pack, list[str]], work: Work
) -> dict[Pack, tuple[Folder, Folder]]:
    """For each pack with a near neighbour, its folders of `edges` and of its `border`.

    The packs come in order, each with the spellings that touch it.
    """
    chains = list(_chains([pack for pack in packs if pack.facts["rows"]], basis.rules.gap))
    edges = {pack: basis.derived("edges", pack, packs[pack]) for chain in chains for pack in chain}
    tasks = ({"pack": pack.name, "folder": folder.name} for pack, folder in edges.items())
    finding = work.spreading(find_edges, basis.pieces(tasks), "Finding visits past midnight")
    found = {}
    with closing(finding):
        # One after another, as a visitor who never pauses is cut by when the visit before began.
        for chain in chains:
            before = None
            for number, pack in enumerate(chain):
                window = [edges[other] for other in _within_reach(chain, number, basis)]
                border = basis.derived("border", pack, window, before and before.facts["settled"])
                if not border.exists():
                    while not all(one.exists() for one in window):
                        next(finding)
                    work.check()
                    _settle(basis, pack, edges[pack], window, before, border)
                found[pack], before = (edges[pack], border), border
        list(finding)  # A border may have outlasted its edges.
    return found


def _chains(packs: Sequence[Pack], gap: int) -> Iterator[Sequence[Pack]]:
    """Runs of packs between which a visit may go on."""
    start = 0
    for end in range(1, len(packs) + 1):
        if end == len(packs) or packs[end].facts["first"] - packs[end - 1].facts["last"] > gap:
            if end - start > 1:
                yield packs[start:end]
            start = end


def _reach(pack: Pack, basis: Basis) -> tuple[int, int]:
    """The times between which all lines of the pack's stays lie."""
    rules = basis.rules
    return pack.facts["first"] - rules.gap, pack.facts["last"] + rules.longest + 2 * rules.gap


def _within_reach(chain: Sequence[Pack], number: int, basis: Basis) -> Sequence[Pack]:
    since, until = _reach(chain[number], basis)
    first = last = number
    while first > 0 and chain[first - 1].facts["last"] >= since:
        first -= 1
    while last + 1 < len(chain) and chain[last + 1].facts["first"] <= until:
        last += 1
    return chain[first : last + 1]


def find_edges(piece: dict[str, Any], work: Work) -> None:
    """Stores, with their texts, the runs of a visitor's lines that come near either end."""
    basis = Basis.of_piece(piece)
    pack, gap = Pack(basis.root / piece["pack"]), basis.rules.gap
    requests = pack.requests()
    classified, time = basis.classified(requests), requests["time"]
    near = (time <= pack.facts["first"] + gap) | (time >= pack.facts["last"] - gap)
    # A visitor is an address and an agent. Only a few addresses are worth a closer look.
    homes, places = households(classified.clients[0]), classified.clients[1]
    is_near = homes.is_in(homes.gather(places.compress(near)).implode(), nulls_equal=True)
    rows = np.flatnonzero(is_near.to_numpy().take(places))
    requests = Coded.of(
        [(requests.rows[rows].with_columns(row=rows.astype(np.uint32)), requests.words)]
    )
    visitors, time, near = basis.classified(requests).visitors, time[rows], near[rows]
    rows = stable_order(visitors)
    runs = np.cumsum(changes(visitors[rows]) | (np.diff(time[rows], prepend=0) > gap))
    rows = np.sort(rows[np.isin(runs, runs[near[rows]])])

    numbered = requests.rows[rows].with_columns(visitor=visitors[rows])
    some = Coded.of([(numbered, requests.words)])
    classified = basis.classified(some)
    # What was fetched ahead may be shown on the other side of the border.
    kept = (
        OF_VISITORS[classified.reasons(some["duplicate"])] | classified.ahead & ~some["duplicate"]
    )
    lines = some.rows.with_columns(some.text(name) for name in TEXTS).filter(kept)
    batches = pack.read("files").select("file", "batch")
    basis.folder(piece["folder"]).write(
        {"edges": lines.join(batches, "file", maintain_order="left")}
    )


def _settle(
    basis: Basis,
    pack: Pack,
    edges: Folder,
    window: Sequence[Folder],
    before: Folder | None,
    border: Folder,
) -> None:
    settled = before.read("settled") if before else _SETTLED.to_frame()
    nearby = pl.concat(
        (one.scan("edges").with_columns(edges=pl.lit(one.name)) for one in window), how="diagonal"
    ).filter(pl.col("time").is_between(*_reach(pack, basis)))
    lines = (
        nearby.collect()
        .join(settled.with_columns(free=False), _SETTLED.names(), "left", maintain_order="left")
        .with_columns(pl.col("free").fill_null(True), own=pl.col("edges") == edges.name)
    )
    own = pl.col("own")
    crossing = lines.filter("free").filter(own.any().over("visitor") & (~own).any().over("visitor"))
    crossing = crossing.hstack(_places_in_stays(pack, crossing, basis))
    ends = pl.col("seen").filter("begun").max().over("visitor")
    # A line that is in no stay goes along with those around it, as it may prove another shown.
    goes_along = own | pl.col("time").is_between(pack.facts["last"], ends, "right")
    owned = crossing.with_columns(owned=pl.coalesce("begun", goes_along, False))

    to_earlier, to_later = lines.filter(own, free=False), owned.filter(own, owned=False)
    lent = pl.concat([to_earlier["row"], to_later["row"]]).sort().to_frame()
    borrowed = owned.filter(~own, "owned")
    borrowed = borrowed.drop("edges", "own", "free", "owned", "seen", "begun", "row", "visitor")
    settled = pl.concat([settled, owned.filter("owned").select(*_SETTLED)])
    settled = settled.filter(pl.col("time") >= pack.facts["last"] - basis.rules.gap)
    # What is derived next goes by these digests, so a neighbour's other changes don't reach it.
    spelled = respelling(pl.concat([borrowed["target"], borrowed["referrer"]]), basis.rules)
    traded = digest(f"{borrowed.write_json()} {lent.write_json()} {spelled}")
    border.write(
        {"borrowed": borrowed, "lent": lent, "settled": settled},
        traded=traded if len(borrowed) or len(lent) else "",
        settled=digest(settled.write_json()),
    )


def _places_in_stays(pack: Pack, lines: pl.DataFrame, basis: Basis) -> pl.DataFrame:
    """When each line was `seen`, and whether its stay was `begun` in the pack; null if in none."""
    found = pl.DataFrame(schema={"seen": pl.Int64, "begun": pl.Boolean}).clear(len(lines))
    if lines.is_empty():
        return found
    classified = basis.classified(Coded.of([(lines, {})]))
    events = classified.events(classified.reasons(np.zeros(len(lines), bool)))["events"]
    stays = cut({column.name: column.to_numpy() for column in events}, basis.rules)
    begun = (stays.starts >= pack.facts["first"]) & (stays.starts <= pack.facts["last"])
    values = {"seen": stays.events["time"], "begun": begun[stays.stay]}
    return pl.DataFrame([one.scatter(stays.events["row"], values[one.name]) for one in found])


def owned_lines(pack: Pack, border: Folder | None, columns: Collection[str] | None = None) -> Coded:
    """The pack's lines without those that it lends, and with those that it borrows."""
    requests = pack.requests(None if columns is None else {*columns, "time"})
    if border is None or not border.facts["traded"]:
        return Coded(requests.rows.rechunk(), requests.words)
    kept = np.ones(len(requests), bool)
    kept[border.read("lent")["row"].to_numpy()] = False
    borrowed = border.read("borrowed").drop("batch")
    if columns is not None:
        borrowed = borrowed.select(cs.by_name(*columns, "time", require_all=False))
    rows, words = requests.rows, {}
    for name, known in requests.words.items():
        words[name], codes = _with_texts(known, borrowed[name])
        borrowed = borrowed.with_columns(codes)
        if len(words[name]) > len(known) and not (has := requests.has(name)).all():
            moved = np.where(has, requests[name], np.uint32(len(words[name]) - 1))
            rows = rows.with_columns(pl.Series(name, moved))
    # Lent lines lie near the ends, so most rows are one slice, and are copied only once.
    early, runs = pl.col("time") < pack.facts["first"], np.flatnonzero(changes(kept))
    longest = np.argmax(np.diff(runs, append=len(kept)) * kept[runs])
    start, end = runs[longest], np.append(runs, len(kept))[longest + 1]
    middle = rows[start:end] if kept[start] else rows.clear()
    own = [rows[:start].filter(kept[:start]), middle, rows[end:].filter(kept[end:])]
    parts = [borrowed.filter(early), *own, borrowed.filter(~early)]
    return Coded(pl.concat(parts, how="diagonal", rechunk=True), words)


def _with_texts(words: pl.Series, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The words with those that the texts add, null still last; and the texts' places in them."""
    distinct = texts.drop_nulls().unique(maintain_order=True)
    places = words.is_in(distinct.implode()).arg_true().cast(pl.Int64)
    further = distinct.filter(~distinct.is_in(words.gather(places).implode()))
    added = pl.int_range(len(words) - 1, len(words) + len(further), eager=True)
    words = pl.concat([words[:-1], further, words[-1:]], rechunk=True)
    places = pl.concat([places, added])
    return words, texts.replace_strict(words.gather(places), places, return_dtype=pl.UInt32)
