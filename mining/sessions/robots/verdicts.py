"""Whether a stay is a person's or a robot's, and under which group a robot is listed."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl

from mining.sessions.reasons import Reason
from mining.sessions.robots.evidence import with_evidence
from mining.sessions.robots.signs import (
    ASSETS_TELL,
    CERTAIN,
    DOUBTFUL,
    REFERRERS_TELL,
    SHARED,
    SIGNS,
)
from mining.sessions.rules import Rules


def judge(conduct: pl.DataFrame, evidence: Iterable[pl.DataFrame], rules: Rules) -> pl.DataFrame:
    """One row for each row of `conduct`. Takes linear time, but for a sort of the evidence.

    `reason` is 0 for a person, and `points` their sum. Bit `i` of `signs` is set if `SIGNS[i]`
    holds. `group` names a robot's kind and company, as in `swarm agent Mozilla/5.0 …`.
    `assets_tell` and `referrers_tell` say whether the log could give that evidence.
    """
    stays = with_evidence(conduct, evidence)
    if "no_assets" in rules.ignored_signs:
        stays = stays.with_columns(assets_usual=0.0, assets_on_arrival=0.0)
    points = _points(stays, rules)
    total = points.sum(axis=0, dtype=np.int16)
    robots = np.flatnonzero((total >= DOUBTFUL) & ~conduct["vouched"].to_numpy())
    chief = _chief_signs(points[:, robots].T)
    kinds = np.array([sign.reason or Reason.NO_ASSETS for sign in SIGNS], np.uint8)[chief]
    groups = _groups(conduct[robots], kinds, chief)
    upheld = ~groups.is_in(rules.cleared_groups).to_numpy()
    robots, kinds, groups = robots[upheld], kinds[upheld], groups.filter(upheld)
    reasons = np.zeros(len(conduct), np.uint8)
    reasons[robots] = np.where(total[robots] >= CERTAIN, kinds, Reason.DOUBTFUL)
    return stays.select(assets_tell=ASSETS_TELL, referrers_tell=REFERRERS_TELL).with_columns(
        reason=reasons,
        points=total,
        signs=sum((row != 0) * (1 << bit) for bit, row in enumerate(points)),
        group=groups.clear(len(conduct)).scatter(robots, groups),
    )


def _points(stays: pl.DataFrame, rules: Rules) -> np.ndarray:
    """A row for each sign, and a column for each stay."""
    for shared in SHARED:
        stays = stays.with_columns(shared)
    times = stays.select(**{one.name: one.holds.cast(pl.Int8, strict=False) for one in SIGNS})
    points = np.zeros((len(SIGNS), len(stays)), np.int8)
    for row, sign in zip(points, SIGNS, strict=True):
        if sign.reason is None or sign.reason.name.lower() not in rules.ignored_signs:
            np.multiply(times[sign.name].fill_null(0).to_numpy(), sign.points, out=row)
    return points


def _chief_signs(points: np.ndarray) -> np.ndarray:
    """For each robot the weightiest sign that names a reason, or else the weightiest of all."""
    names_reason = np.array([sign.reason is not None for sign in SIGNS])
    return (points + np.int16(100) * (names_reason & (points > 0))).argmax(axis=1)


def _groups(robots: pl.DataFrame, kinds: np.ndarray, chief: np.ndarray) -> pl.Series:
    kind = pl.Series([reason.name.lower() for reason in Reason]).gather(kinds)
    company = pl.Series([sign.company for sign in SIGNS]).gather(chief)
    robots = robots.with_columns(kind=kind, company=company)
    shared = pl.coalesce(
        pl.when(pl.col("company") == name).then(pl.col(name).fill_null("none"))
        for name in sorted({sign.company for sign in SIGNS if sign.company})
    )
    group = pl.concat_str("kind", "company", shared, separator=" ", ignore_nulls=True)
    return robots.select(group.str.slice(0, 500).str.strip_chars()).to_series()
