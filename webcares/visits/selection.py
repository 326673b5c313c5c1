"""What the filter bar chooses: a site, a range of days and a segment.

Up to `settings.MOST_VISITS` are held at once. Of more, `sessions` gives a sample of the visitors,
and notes that it did; what adds up is counted exactly in `runs`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import polars as pl
from django.conf import settings

from mining.errors import InputError
from mining.sessions import Sessions
from mining.store.visits import joined
from mining.work import Work
from webcares.jobs import samples
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.sites.models import Site
from webcares.visits.conditions import info, satisfying

if TYPE_CHECKING:
    from mining.findings import Finding

RARE_PAGE = r"^rare page \d+$"
"""What stands in for a page's name where that is withheld."""
RUN_VISITS = 250_000
"""Going through a run takes about a kilobyte a visit, beside all that the cache holds."""


@dataclass(frozen=True)
class Selection:
    """Days are in the site's zone, both included. A session belongs to the day of its start."""

    site: Site
    first: date | None = None
    last: date | None = None
    segment: str = ""
    """Conditions, never a saved name, so that a cached result can't outlive an edit."""
    names_all: ClassVar[bool] = True
    """False where rare names are withheld."""

    @classmethod
    def of(
        cls, site: Site, first: date | None = None, last: date | None = None, segment: str = ""
    ) -> "Selection":
        """From what a user typed: `segment` may be the name of a saved one."""
        if first and last and first > last:
            raise InputError(f"The first day, {first}, is after the last, {last}.")
        segment = segment.strip()
        saved = site.segments.filter(name__iexact=segment).first() if segment else None
        return cls(site, first, last, saved.conditions if saved else segment)

    @property
    def start(self) -> int | None:
        """The first second, since 1970."""
        return self._second(self.first, time.min) if self.first else None

    @property
    def end(self) -> int | None:
        """The second after the last."""
        return self._second(self.last, time(23, 59, 59)) + 1 if self.last else None

    def sessions(self) -> Sessions:
        """All of them, or those of one in `one_in` visitors."""
        return _chosen(self).noted()

    @property
    def one_in(self) -> int:
        """By which the counts of `sessions` fall short."""
        if self.segment and self.has_too_many:
            return _chosen(self.private).one_in
        return _thinning(int(visits_by_day(self.site, self.first, self.last)["sessions"].sum()))

    @property
    def has_too_many(self) -> bool:
        """Whether its days hold more visits than fit in memory, whatever the segment."""
        return replace(self.private, segment="").one_in > 1

    def runs(self, work: Work | None = None) -> Iterator["Selection"]:
        """The same visits in runs of days that fit in memory; mostly in one, which is itself.

        Names are screened in the sample, so where some are withheld, that is the only run.
        """
        if self.names_all and self.one_in > 1:
            return _runs(self, work or Work())
        return iter([self])

    def sample(self) -> "Selection":
        """One whose totals are those of `sessions`, for a search that compares the two."""
        return _Sample(self.site, self.first, self.last, self.segment) if self.one_in > 1 else self

    def gathered(self, choose: Callable[["Selection"], Sessions]) -> "Gathered":
        """What `choose` takes from each run. It is a sample only if that is still too many."""
        return _gathered(map(choose, self.runs()))

    @property
    def is_as_stored(self) -> bool:
        """Whether these are all the visits of their days, so that the stored totals serve."""
        return self.names_all and not self.segment

    @property
    def private(self) -> "Selection":
        """The same visits with all their names, for counting and never for showing."""
        return self

    def check(self) -> None:
        """Refuses a filter that its reader may not use."""

    def screened_total(self, name: str) -> pl.LazyFrame | None:
        """Where names are withheld, a stored total without them, if that is the better source.

        Its days may be added up already.
        """
        return None

    def renamed(self, lists: pl.Expr) -> pl.Expr:
        """Lists of the pages of its `private` sessions, by the names that its own give them."""
        return lists

    def fit_to_name(self, events: pl.DataFrame) -> pl.DataFrame:
        """Of some `events` of these sessions, those whose `name` may be shown."""
        return events

    def fit_to_tell(self, findings: "list[Finding]") -> "list[Finding]":
        """Of the findings of its `private` visits, those that may be shown."""
        return findings

    def fit_to_show(self, terms: pl.DataFrame) -> pl.DataFrame:
        """Of the pages' `terms`, those that may be shown with these sessions."""
        return terms

    def _second(self, day: date, clock: time) -> int:
        return int(datetime.combine(day, clock, self.site.zone).timestamp())


@dataclass(frozen=True)
class _Sample(Selection):
    @property
    def is_as_stored(self) -> bool:
        return False

    def sessions(self) -> Sessions:
        return Selection(self.site, self.first, self.last, self.segment).sessions()

    def runs(self, work: Work | None = None) -> Iterator[Selection]:
        return iter([self])


@dataclass(frozen=True)
class _Run(Selection):
    """Never a sample, and not cached: its visits go when it does."""

    @property
    def one_in(self) -> int:
        return 1

    def sessions(self) -> Sessions:
        return self._sessions

    @cached_property
    def _sessions(self) -> Sessions:
        return _in_segment(self, stored.sessions(self.site, self.first, self.last))


class Gathered(NamedTuple):
    sessions: Sessions
    one_in: int

    def noted(self) -> Sessions:
        if self.one_in > 1:
            samples.note([samples.Sampling(samples.Counts.SAMPLED, self.one_in)])
        return self.sessions


@cached(None, on_disk=False)
def visits_by_day(site: Site, first: date | None = None, last: date | None = None) -> pl.DataFrame:
    """`day` and `sessions`, in order."""
    days = stored.totals(site, "traffic", first, last).group_by("day").agg(pl.sum("sessions"))
    return days.sort("day").collect()


def _thinning(visits: int) -> int:
    """A power of two, so that a thinner sample is part of a thicker one."""
    return 1 << (max(visits - 1, 0) // settings.MOST_VISITS).bit_length()


def _of_sample(one_in: int) -> pl.Expr:
    return pl.col("visitor") % one_in == 0


def _runs(selection: Selection, work: Work) -> Iterator[Selection]:
    spans: list[tuple[date, date]] = []
    room = 0
    for day, visits in visits_by_day(selection.site, selection.first, selection.last).iter_rows():
        if visits > room:
            spans.append((day, day))
            room = min(settings.MOST_VISITS, RUN_VISITS)
        spans[-1], room = (spans[-1][0], day), room - visits
    for number, span in enumerate(spans):
        work.report(number / len(spans))
        yield _Run(selection.site, *span, selection.segment)


def _gathered(runs: Iterator[Sessions]) -> Gathered:
    parts, visits, one_in = [], 0, 1
    for run in runs:
        visits += len(run)
        parts.append(_detached(run))
        if (one_in := _thinning(visits)) > 1:
            masks = [info(part).select(_of_sample(one_in)).to_series() for part in parts]
            parts = [part.take(mask) for part, mask in zip(parts, masks, strict=True)]
    return Gathered(parts[0] if len(parts) == 1 else joined(parts), one_in)


def _detached(sessions: Sessions) -> Sessions:
    """With a copy of their addresses. Polars would keep those of all that they were chosen from."""
    return replace(sessions, info=info(sessions).with_columns(pl.col("client") + ""))


def _in_segment(selection: Selection, sessions: Sessions) -> Sessions:
    return sessions.take(satisfying(sessions, selection.segment, selection.site))


@cached("Reading the visits", on_disk=False)
def _chosen(selection: Selection) -> Gathered:
    everybody = replace(selection, segment="")
    one_in = everybody.one_in
    if not selection.segment:
        days = selection.site, selection.first, selection.last
        if one_in == 1:
            return Gathered(stored.sessions(*days), 1)
        return Gathered(_detached(stored.sessions(*days, _of_sample(one_in))), one_in)
    if one_in == 1:
        return Gathered(_in_segment(selection, everybody.sessions()), 1)
    return _gathered(run.sessions() for run in _runs(selection, Work()))
