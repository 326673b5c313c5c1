"""One pattern through the periods: its share, and the forms that it took."""

from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
import polars as pl

from mining.patterns import count
from mining.sessions import OUTSIDE
from mining.significance import ratio, wilson
from mining.tracking import Lives, Periods
from mining.tracking.periods import starts_of
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.samples import noting
from webcares.patterns.saved import Pattern
from webcares.sites.models import Site
from webcares.structure import snapshots
from webcares.tracking.lives import lives_of, periods_in, phases_in
from webcares.visits.naming import sessions_of
from webcares.visits.selection import Selection


@dataclass(frozen=True, eq=False)
class Life:
    """One pattern's visits in each period, out of `totals`."""

    periods: Periods
    counts: Any
    totals: Any
    judged: Any
    lives: Lives | None = None
    """If the pattern is tracked. It is then the life of this `number`."""
    number: int = 0
    phases: pl.Series | None = None

    def rows(self) -> pl.DataFrame:
        """A row a period, with the 95% interval of the share from `low` to `high`."""
        spans = self.periods.spans
        if self.lives is None:
            columns = {"period": self.periods.labels, "count": self.counts, "sessions": self.totals}
            rows = pl.DataFrame(columns)
        else:
            rows = self.lives.history([self.number]).drop("life")
            first = pl.col("support").filter(pl.col("phase") == "first seen").first()
            change = pl.when(pl.col("phase").is_not_null()).then(pl.col("support") / first - 1)
            rows = rows.with_columns(phase=self.phases).with_columns(change=change)
        low, high = (
            np.where(self.totals > 0, end, np.nan) for end in wilson(self.counts, self.totals)
        )
        return rows.with_columns(
            support=ratio(self.counts, self.totals),
            low=low,
            high=high,
            covered=self.periods.covered,
            first=pl.Series([span.first for span in spans], dtype=pl.Date),
            last=pl.Series([span.last for span in spans], dtype=pl.Date),
        ).fill_nan(None)


def life_of(selection: Selection, pattern: Pattern, born: str, options: dict[str, Any]) -> Life:
    """As it is tracked, if it emerged in the period `born`. Else as a share of all visits.

    `options` are the values of the form `Tracking`.
    """
    if born:
        lives = lives_of(selection, options)
        rows = lives.summary.filter(pl.col("born") == born, pl.col("pages") == pattern.pages)
        if lives.kind == "trees":
            rows = rows.filter(pl.col("depths") == pattern.depths)
        for number in rows["life"]:
            counts, phases = lives.counts[number], phases_in(selection, options).of(number)
            return Life(lives.periods, counts, lives.totals, lives.judged, lives, number, phases)
    return _untracked(selection, pattern._asdict(), options)


@cached("Counting visits")
def _untracked(
    selection: Selection, pattern: dict[str, Any], options: dict[str, Any], work: Work | None = None
) -> Life:
    with noting():  # No count comes of it.
        periods = periods_in(selection, options["period"], options["periods"])
    wanted = pl.DataFrame({name: [pattern[name]] for name in ("pages", "depths") if pattern[name]})
    counts, totals = np.zeros((2, len(periods)), np.int64)
    for run in selection.runs(work):
        sessions = sessions_of(run, options["groups"])
        totals += periods.tally(starts_of(sessions))
        if not any(page.startswith(OUTSIDE) for page in pattern["pages"]):
            sessions = replace(sessions, complete=False)
        counts += count(
            sessions,
            pattern["kind"],
            wanted,
            groups=periods.numbers(starts_of(sessions.for_mining())),
            n_groups=len(periods),
            repeats=not pattern["first_visits"],
        )[0]
    return Life(periods, counts, totals, periods.whole & np.not_equal(totals, 0))


@dataclass
class Form:
    """The most similar common pattern of some periods, which may be the pattern itself."""

    pages: list[str]
    depths: list[int] | None
    changed: set[str]
    dropped: list[str]
    difference: float
    is_version: bool
    periods: list[str] = field(default_factory=list)


def forms_of(pattern: Pattern, rows: pl.DataFrame) -> list[Form]:
    """Each form once, from the rows of a tracked life."""
    forms: dict[str, Form] = {}
    for row in rows.filter(pl.col("version_pages").is_not_null()).to_dicts():
        pages, depths = row["version_pages"], row.get("version_depths")
        form = Form(
            pages,
            depths,
            changed=_changed(pattern, pages, depths),
            dropped=[page for page in dict.fromkeys(pattern.pages) if page not in pages],
            difference=row["diff_i"],
            is_version="partly changed" not in row["states"],
        )
        forms.setdefault(repr((pages, depths, row["diff_i"])), form).periods.append(row["period"])
    return list(forms.values())


def _changed(pattern: Pattern, pages: list[str], depths: list[int] | None) -> set[str]:
    """The pages of a version that are new, or stand in another place."""
    if pattern.kind == "sets":
        return set(pages) - set(pattern.pages)
    old, new = (
        list(zip_longest(pattern.pages, pattern.depths)),
        list(zip_longest(pages, depths or ())),
    )
    edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {
        page for edit, _, _, start, end in edits if edit != "equal" for page in pages[start:end]
    }


@cached("Comparing crawls")
def crawl_changes(site: Site, pages: list[str], work: Work | None = None) -> pl.DataFrame:
    """How these pages differed from each crawl, `old`, to the next, `new`."""
    rows = [
        (new.taken, old.pk, new.pk, *row)
        for old, new in pairwise(site.crawls.order_by("taken"))
        for row in snapshots.changes(old, new)
        .filter(pl.col("page").is_in(pages))
        .select("page", "change")
        .rows()
    ]
    schema: dict[str, Any] = {"taken": pl.Datetime("us", "UTC"), "old": pl.Int64, "new": pl.Int64}
    return pl.DataFrame(rows, schema | {"page": pl.String, "change": pl.String}, orient="row")
