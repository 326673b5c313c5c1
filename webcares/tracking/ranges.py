"""Two ranges of a site's days, compared."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from mining import relations
from mining.errors import InputError
from mining.tracking import ranges
from mining.tracking.periods import Periods, calendar
from mining.work import Work
from webcares.annotation.terms import terms_among
from webcares.jobs.cache import cached
from webcares.jobs.samples import estimates
from webcares.visits import overview
from webcares.visits.overview import by_day, unseen
from webcares.visits.selection import Selection

Range = tuple[date, date]

USUAL_DAYS = 28
YEAR = timedelta(weeks=52)


@dataclass(frozen=True)
class Ranges:
    old: Range
    new: Range


def chosen(
    selection: Selection,
    split: date | None = None,
    old_from: date | None = None,
    old_to: date | None = None,
    new_from: date | None = None,
    new_to: date | None = None,
) -> Ranges:
    """Fills in what is not given: as many days before `split` as after, by default the latest."""
    days = _days(selection)
    whole = [span.first for span, is_whole in zip(days.spans, days.whole, strict=True) if is_whole]
    if len(whole) < 2:
        raise InputError("Comparing takes at least two whole days of logs.")
    last = new_to or whole[-1]
    if split:
        length = min((split - whole[0]).days, (last - split).days + 1, USUAL_DAYS)
        if length < 1:
            raise InputError(f"The logs need a whole day before {split}, and one from then on.")
        length = max(length, 7)
        new_from, last = new_from or split, new_to or min(last, split + timedelta(length - 1))
    elif not new_from:
        half = max(((last - whole[0]).days + 1) // 2, 1)
        length = min(half - half % 7 or half, USUAL_DAYS)
        new_from = last - timedelta(length - 1)
    else:
        length = (last - new_from).days + 1
    old_to = old_to or new_from - timedelta(1)
    return Ranges((old_from or old_to - timedelta(length - 1), old_to), (new_from, last))


def all_time(selection: Selection) -> Selection:
    """The ranges name their own days, so only the segment is kept."""
    return replace(selection, first=None, last=None)


def _spanning(selection: Selection, both: Ranges) -> Selection:
    return replace(selection, first=min(*both.old, *both.new), last=max(*both.old, *both.new))


def _days(selection: Selection) -> Periods:
    """From the first visit to the last."""
    days, zone = by_day(selection)["day"], selection.site.timezone
    if days.is_empty():
        return Periods.of([], zone, [], "day")
    return Periods.of(calendar(days[0], days[-1], "day"), zone, unseen(selection), "day")


def aligned(selection: Selection, both: Ranges) -> ranges.Alignment:
    return ranges.align(_days(all_time(selection)), both.old, both.new)


def daily(selection: Selection, both: Ranges) -> pl.DataFrame:
    """The visits of each pair of days."""
    return aligned(selection, both).daily(by_day(all_time(selection)))


def compared_days(selection: Selection, both: Ranges) -> dict[str, pl.Expr]:
    """For links: each side's first and last compared day, and those between without a partner."""
    alignment, columns = aligned(selection, both), {}
    days = [span.first for span in alignment.days.spans]
    for side, numbers in zip(("old", "new"), alignment.pairs.T, strict=True):
        skipped = [days[n] for n in range(numbers.min(), numbers.max()) if n not in numbers]
        columns[f"{side}_from"] = pl.lit(days[numbers.min()])
        columns[f"{side}_to"] = pl.lit(days[numbers.max()])
        columns[f"{side}_skipped"] = pl.lit(skipped, pl.List(pl.Date))
    return columns


@cached("Comparing two ranges")
@estimates("old_count", "count")
def compared(
    selection: Selection, both: Ranges, what: str, kind: str = "paths", work: Work | None = None
) -> pl.DataFrame:
    """`what` is pages, patterns (of one `kind`), pairs or clusters."""
    spanning = _spanning(selection, both)
    if what == "pages":
        return ranges.compare_pages(overview.daily(spanning, "pages"), daily(selection, both))
    sessions, alignment = spanning.sessions(), aligned(selection, both)
    if what == "patterns":
        return ranges.compare_patterns(sessions, alignment, kind, work)
    sides, work = alignment.sides(sessions), work or Work()
    pairs = [
        relations.page_pairs(sessions.take(sides == side), min_share=relations.MIN_SHARE, work=part)
        for side, part in enumerate([work.part(0, 0.3), work.part(0.3, 0.6)])
    ]
    if what == "pairs":
        return ranges.compare_pairs(sessions, alignment, pairs)
    named = []
    for side in pairs:
        found = relations.cluster(side, work=work.part(0.6, 0.6))
        terms = selection.fit_to_show(terms_among(selection, found.pages, work.part(0.6, 0.6)))
        named.append(list(zip(relations.names(found, terms), found.groups(), strict=True)))
    return ranges.compare_clusters(sessions, alignment, *named)
