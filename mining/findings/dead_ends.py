"""Dead ends: pages at which people who were on their way somewhere give up.

A page that gives people what they came for ends visits too, so ending them proves nothing.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from mining.findings.click_table import Steps
from mining.findings.model import (
    DOWNLOAD,
    LEAST_VISITORS,
    Finding,
    Mask,
    Structure,
    beyond_chance,
    odds,
)

LEAST_ODDS = 2
LEAST_EXCESS = 0.15
FULL_VOTE = 30
"""With this many views a page counts as one peer; no busier page counts for more."""
PEERS = (("section", "depth"), ("section",), ())
FRONT_DOOR = 0.1
ALL, MOST, FEW = 0.98, 0.75, 1 / 3
"""The shares of exits at a page that stops people, and at pages that are a way to others."""
TO_A_GOAL = 0.25
DESTINATION = (
    r"(?i)(?:\b|_)(?:[ck]onta[ck]to?|imprint|impressum|privacy|terms|legal|thanks?|danke|success"
    r"|confirm\w*|done|log-?out|sign-?out|unsubscribe|downloads?|directions|opening-hours)(?:\b|_)"
)


def views(steps: Steps, structure: Structure) -> pl.DataFrame:
    """The views that a click led to. Whoever was `busy` or reached a goal made no `exit`.

    Someone who lands on a page, reads it and leaves has most likely been served.
    """
    served = np.zeros(len(steps.sessions), bool)
    if (info := steps.sessions.info) is not None:
        served |= info["id"].is_in(list(structure.busy)).to_numpy()
    converted = np.zeros_like(served) if structure.converted is None else structure.converted
    rows = steps.frame.select("at", "visit", "visitor", "page", "exit").filter(
        ~steps.frame["entry"]
    )
    visits = rows["visit"].to_numpy()
    return rows.with_columns(
        pl.col("exit") & pl.Series(~(served | converted)[visits]),
        to_a_goal=~pl.col("exit") & pl.Series(converted[visits]),
    )


def dead_ends(steps: Steps, structure: Structure, explained: Mask) -> list[Finding]:
    """The `explained` clicks led people to what they came for, and prove no dead end."""
    seen, pages = views(steps, structure), _places(steps, structure)
    rows = _against_peers(seen.filter(~explained[seen["at"].to_numpy()]), pages)
    share, usual, to_a_goal = pl.col("count") / pl.col("size"), pl.col("usual"), pl.col("to_a_goal")
    stands_out = (share >= usual + LEAST_EXCESS) & (odds(share) >= LEAST_ODDS * odds(usual))
    blocks_a_way = ((share >= MOST) & (usual <= FEW)) | ((share >= ALL) & (usual <= 1 / 2))
    went_on = pl.col("size") - pl.col("count")
    goal_ahead = (to_a_goal >= LEAST_VISITORS) & (to_a_goal >= TO_A_GOAL * went_on)
    promising = rows.with_columns(goal_ahead=goal_ahead).filter(
        pl.col("visitors") >= LEAST_VISITORS, stands_out, blocks_a_way | goal_ahead
    )
    totals = seen.group_by("page").agg(left=pl.col("exit").sum(), views=pl.len())
    found = beyond_chance(promising, len(rows)).join(totals, "page")
    bare = pl.col("name").str.replace(r"\?.*", "")
    found = found.filter(
        (bare == pl.col("name")) | ~bare.is_in(pl.col("name").implode()),
        ~pl.col("name").str.contains(DESTINATION),
    )
    columns = ["name", "left", "views", "usual", "goal_ahead"]
    return [
        Finding(
            "dead-end",
            (page,),
            left,
            left - usual * size,
            {"share": left / size, "usual": usual, "goal_ahead": goal_ahead},
        )
        for page, left, size, usual, goal_ahead in found.select(columns).iter_rows()
    ]


def _places(steps: Steps, structure: Structure) -> pl.DataFrame:
    """Each page's section and depth. A download has no links, and a home page has no like."""
    name = pl.col("name")
    level = name.str.strip_suffix("/").str.count_matches("/", literal=True)
    entries = steps.frame.filter("entry")["page"]
    door = entries.mode().sort()[0]
    is_main = (entries == door).sum() >= FRONT_DOOR * len(entries)
    is_door = (pl.col("page") == door) & (level <= 1) & is_main
    pages = steps.visited.filter(~name.str.contains(DOWNLOAD), name != "/", ~is_door)
    if (crawled := structure.crawled) is not None:
        pages = pages.join(crawled.filter(kind="document").select(name="page"), "name", "anti")
        level = name.replace_strict(crawled["page"], crawled["depth"], default=None)
    section = pl.lit("")
    if (sections := structure.sections) is not None:
        section = name.replace_strict(sections["page"], sections["section"], default="")
    return pages.select("page", "name", section=section, depth=level)


def _against_peers(seen: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    cells = seen.group_by("page").agg(
        pl.col("to_a_goal").sum(),
        size=pl.len().cast(pl.Int64),
        count=pl.col("exit").sum().cast(pl.Int64),
        visitors=pl.col("visitor").filter("exit").n_unique(),
    )
    size, count = pl.col("size"), pl.col("count")
    vote = size.clip(upper_bound=FULL_VOTE)

    def of_peers(value: pl.Expr, alike: tuple[str, ...]) -> pl.Expr:
        return (value.sum().over(alike) if alike else value.sum()) - value

    def nearest(value: pl.Expr) -> pl.Expr:
        """Summed over the narrowest group of peers that has two full votes."""
        enough = {alike: (of_peers(vote, alike) >= 2 * FULL_VOTE) | (not alike) for alike in PEERS}
        return pl.coalesce(pl.when(enough[alike]).then(of_peers(value, alike)) for alike in PEERS)

    return cells.join(pages, "page").with_columns(
        usual=(nearest(vote * count / size) + 0.5) / (nearest(vote) + 1),
        usual_size=nearest(size) + 1,
    )
