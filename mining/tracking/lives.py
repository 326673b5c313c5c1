"""What became of each pattern: its differentials, states and significance, period by period."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from mining.errors import InputError
from mining.significance import LEVEL, Floats, corrected, ratio, two_proportions
from mining.tracking.periods import Periods
from mining.tracking.rhythms import rhythms

Mask = NDArray[np.bool_]

STATES = {
    "emerged": "Frequent, and no earlier pattern's version",
    "unchanged": "It has a version: the same pattern, or nearly",
    "partly changed": "A pattern is similar, but too different to be a version",
    "expands": "The most similar pattern is larger",
    "shrinks": "The most similar pattern is smaller",
    "floats": "Its version's share is well above that at its birth",
    "sinks": "Its version's share is well below that at its birth",
    "returned": "It has a version again, after it had perished",
    "absorbed": "No version, but it is still frequent, inside a larger pattern",
    "wobbling": "It crossed the minimum support by no more than chance",
    "perished": "No version, and its share has dropped",
    "partial": "The logs cover only part of the period, which is not judged",
    "gap": "The period has no visits to judge",
}


@dataclass(frozen=True)
class Thresholds:
    """The thesis's θs, θu and θl, and the share of false alarms among significant changes."""

    similar: float = 0.5
    unchanged: float = 0.3
    popularity: float = 0.2
    level: float = LEVEL

    def __post_init__(self) -> None:
        if not 0 < self.unchanged <= self.similar <= 1:
            raise InputError(
                f"The threshold for unchanged ({self.unchanged}) must be above 0 and at most that "
                f"for similar ({self.similar}), which is at most 1."
            )
        if not (self.popularity >= 0 and 0 < self.level < 1):
            raise InputError(
                "The popularity threshold is 0 or more, and the level between 0 and 1."
            )


@dataclass(frozen=True, eq=False)
class Lives:
    """A life is a pattern that emerged. Tables of two dimensions are lives × periods."""

    kind: str
    periods: Periods
    thresholds: Thresholds
    totals: NDArray[np.int64]
    minimums: NDArray[np.int64]
    judged: Mask
    patterns: pl.DataFrame
    """Every period's maximal patterns: `pages`, for trees `depths`, `count` and `period`."""
    origins: NDArray[np.int64]
    """Each life's row in `patterns`."""
    counts: NDArray[np.int64]
    """True supports, also where the pattern is not frequent."""
    nearest: NDArray[np.int32]
    """The most similar pattern's row, or -1."""
    internal: Floats
    one_in: int = 1
    """If the sessions are a sample. The tables then scale its counts up; the tests never do."""

    def __len__(self) -> int:
        return len(self.origins)

    def __repr__(self) -> str:
        return f"<Lives: {len(self):,} {self.kind} in {len(self.periods):,} periods; see .summary>"

    @cached_property
    def born(self) -> NDArray[np.int64]:
        return self.patterns["period"].to_numpy()[self.origins]

    @cached_property
    def has_version(self) -> Mask:
        return self.internal < self.thresholds.unchanged

    @cached_property
    def external(self) -> Floats:
        sizes = self.patterns["pages"].list.len().to_numpy().astype(float)
        old, new = sizes[self.origins][:, None], np.append(sizes, np.nan)[self.nearest]
        return (new - old) / np.maximum(old, new)

    @cached_property
    def _version_shares(self) -> Floats:
        counts = self.patterns["count"].to_numpy()[self.nearest]
        return np.where(self.has_version, ratio(counts, self.totals), np.nan)

    def _local(self, against: NDArray[np.int64]) -> Floats:
        old = np.take_along_axis(self._version_shares, against, 1)
        # From 10% to 12% is a change of exactly 0.2, whatever floating point makes of it.
        return np.where(self._later, (self._version_shares / old - 1).round(12), np.nan)

    @cached_property
    def local(self) -> Floats:
        """Diff_L against the period of birth."""
        return self._local(self.born[:, None])

    @cached_property
    def local_previous(self) -> Floats:
        """Diff_L against the previous version."""
        return self._local(previous(self.has_version))

    @cached_property
    def _birth(self) -> Mask:
        return np.arange(len(self.periods)) == self.born[:, None]

    @cached_property
    def _later(self) -> Mask:
        return (np.arange(len(self.periods)) > self.born[:, None]) & self.judged

    def _test(self, against: NDArray[np.int64], where: Mask) -> tuple[Floats, Mask]:
        """The p-values of the true supports against other periods, and whether they are lower."""
        against = np.broadcast_to(against, where.shape)
        lives, periods = np.nonzero(where & (against >= 0))
        then = against[lives, periods]
        old, new = self.counts[lives, then], self.counts[lives, periods]
        p, lower = np.full(where.shape, np.nan), np.zeros(where.shape, bool)
        p[lives, periods] = two_proportions(old, self.totals[then], new, self.totals[periods])
        lower[lives, periods] = new * self.totals[then] < old * self.totals[periods]
        return p, lower

    @cached_property
    def _since_birth(self) -> tuple[Floats, Mask]:
        before = np.where(self._birth, previous(self.judged[None]), self.born[:, None])
        return self._test(before, self._birth | self._later)

    @cached_property
    def p(self) -> Floats:
        """Corrected, against the period of birth; in that period, against the one before."""
        return corrected(self._since_birth[0])

    @cached_property
    def p_previous(self) -> Floats:
        """Corrected, against the judged period before."""
        everywhere = np.broadcast_to(self.judged, self.counts.shape)
        return corrected(self._test(previous(self.judged[None]), everywhere)[0])

    @cached_property
    def significant(self) -> Mask:
        return self.p <= self.thresholds.level

    @cached_property
    def states(self) -> dict[str, Mask]:
        later, level, theta = self._later, self.thresholds.level, self.thresholds.popularity
        missing, frequent = later & ~self.has_version, self.counts >= self.minimums
        p, lower = self._since_birth
        p_version, below_version = self._test(previous(self.has_version), missing)
        sure = (lower & self.significant) | (below_version & (corrected(p_version) <= level))
        likely = (lower & (p <= level)) | (below_version & (p_version <= level))
        dropped = sure | (likely & (3 * self.counts < self.minimums)) | (self.counts == 0)
        perished = missing & ~frequent & dropped
        before = previous(self.judged[None])[0]
        was_near = (before >= 0) & (self.counts[:, before] > 0) & ~frequent[:, before]
        crossed = self._birth & was_near & (p > level)
        everywhere = np.ones(self.counts.shape, bool)
        return {
            "emerged": self._birth & ~crossed,
            "unchanged": later & self.has_version,
            "partly changed": missing & (self.nearest >= 0),
            "expands": self.external > 0,
            "shrinks": self.external < 0,
            "floats": self.local > theta,
            "sinks": self.local < -theta,
            "returned": self.has_version & (previous(perished) > previous(self.has_version)),
            "absorbed": missing & frequent,
            "wobbling": crossed | (missing & ~frequent & ~dropped),
            "perished": perished,
            "partial": everywhere & ~self.judged & (self.totals > 0),
            "gap": everywhere & (self.totals == 0),
        }

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row a life: its number `life`, pattern, `born`, `life_length`, `dof`, `dos`, the
        `count` and `support` over all periods, and its `rhythm` in periods, if it has one."""
        steps = max(int(self.judged.sum()) - 1, 1)
        rhythm = rhythms(self.counts, self.totals, self.judged, self.periods.unit)
        return (
            self.patterns[self.origins]
            .drop("count", "period")
            .with_columns(
                born=pl.Series(self.periods.labels, dtype=pl.String).gather(self.born),
                life_length=self.has_version.sum(1),
                dof=self.states["floats"].sum(1) / steps,
                dos=self.states["sinks"].sum(1) / steps,
                count=self.counts.sum(1) * self.one_in,
                support=ratio(self.counts.sum(1), self.totals.sum()),
                rhythm=pl.Series(rhythm).replace(0, None),
            )
            .with_row_index("life")
        )

    def history(self, lives: ArrayLike) -> pl.DataFrame:
        """A row for each of these lives in each period. docs/commands.md explains the columns."""
        chosen, size = np.asarray(lives, np.int64), len(self.periods)

        def flat(table: Any) -> pl.Series:
            return pl.Series(table[chosen].ravel(), nan_to_null=True)

        rows = flat(self.nearest).replace(-1, None)
        versions = self.patterns.select(pl.exclude("period").gather(rows).name.prefix("version_"))
        versions = versions.with_columns(pl.col("version_count") * self.one_in)
        codes = sum(
            flat(mask).cast(pl.Int32) * 2**bit for bit, mask in enumerate(self.states.values())
        )
        assert isinstance(codes, pl.Series)
        named = {
            code: [state for bit, state in enumerate(self.states) if code >> bit & 1]
            for code in codes.unique()
        }
        period = np.tile(np.arange(size), len(chosen))
        columns = {
            "life": np.repeat(chosen, size),
            "period": pl.Series(self.periods.labels, dtype=pl.String).gather(period),
            "count": flat(self.counts) * self.one_in,
            "support": self.counts[chosen].ravel() / np.maximum(self.totals[period], 1),
            "states": codes.replace_strict(named, return_dtype=pl.List(pl.String)),
            "significant": flat(self.significant),
            "sessions": self.totals[period] * self.one_in,
            "covered": self.periods.covered[period].round(4),
            "p": flat(self.p),
            "p_previous": flat(self.p_previous),
            "diff_i": flat(self.internal),
            "diff_e": flat(self.external),
            "diff_l": flat(self.local),
            "diff_l_previous": flat(self.local_previous),
        }
        return pl.DataFrame(columns).hstack(versions)

    def tally(self) -> pl.DataFrame:
        """A row a period: its `sessions`, maximal `patterns`, and the lives in each state."""
        mined = np.bincount(self.patterns["period"].to_numpy(), minlength=len(self.periods))
        counted = {state: mask.sum(0) for state, mask in self.states.items()}
        del counted["partial"], counted["gap"]
        visits = self.totals * self.one_in
        about = {"sessions": visits, "covered": self.periods.covered, "judged": self.judged}
        labels = pl.Series(self.periods.labels, dtype=pl.String)
        return pl.DataFrame({"period": labels, **about, "patterns": mined, **counted})


def previous(mask: Mask) -> NDArray[np.int64]:
    """For each cell, the last earlier period in which `mask` is true, or -1."""
    latest = np.maximum.accumulate(np.where(mask, np.arange(mask.shape[1]), -1), axis=1)
    return np.pad(latest, ((0, 0), (1, 0)), constant_values=-1)[:, :-1]
