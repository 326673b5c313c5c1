"""What the selected visits repeat, where they fork and circle, and how long they are."""

import numpy as np
import polars as pl

from mining.journeys import habits
from mining.journeys.steps import clicks_on
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.samples import estimates
from webcares.visits.conditions import Mask
from webcares.visits.overview import visit_table
from webcares.visits.selection import Selection

# The lengths at which the bars of the distribution begin.
LENGTHS = (*range(1, 11), 11, 21, 51)


@cached("Counting repeated pages")
@estimates("sessions", "repeats")
def repeated_pages(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    return habits.repeated_pages(selection.sessions())


@cached("Finding forks")
@estimates("sessions")
def forks(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    return habits.forks(selection.sessions())


@cached("Finding circles")
@estimates("sessions")
def circles(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    return habits.circles(selection.sessions())


@cached("Counting visits")
def lengths(selection: Selection, work: Work | None = None) -> pl.DataFrame:
    """`length` is written as the condition of a segment: 3, 11-20 or 51-."""
    selection.check()
    pages = visit_table(selection.private, "length").collect()["length"].to_numpy()
    counts = np.add.reduceat(np.bincount(pages, minlength=LENGTHS[-1] + 1), LENGTHS)
    lasts = [*(start - 1 for start in LENGTHS[1:]), ""]
    spans = [f"{a}" if a == b else f"{a}-{b}" for a, b in zip(LENGTHS, lasts, strict=True)]
    shares = counts / max(len(pages), 1)
    return pl.DataFrame({"length": spans, "sessions": counts, "share": shares})


@cached("Finding the visits")
def having(selection: Selection, habit: str, pages: list[str], work: Work | None = None) -> Mask:
    """The sessions behind a row of `repeated_pages`, `forks` or `circles`."""
    sessions = selection.sessions()
    seen = np.bincount(sessions.owners[clicks_on(sessions, pages[:1])], minlength=len(sessions))
    if habit == "repeat":
        return seen > 1
    ids = pl.Series([[sessions.page_id(page) for page in pages]], dtype=pl.List(pl.Int32))
    if habit == "fork":
        rows = habits.fork_rows(sessions.take(seen > 0))
        rows = rows.with_columns(pages=pl.concat_list("fork", "first", "second"))
    else:
        rows, ids = habits.circle_rows(sessions.take(seen > 0)), ids.list.head(len(pages) - 1)
    chosen = np.zeros(len(sessions), bool)
    chosen[np.flatnonzero(seen)[rows.filter(rows["pages"] == ids)["session"].to_numpy()]] = True
    return chosen
