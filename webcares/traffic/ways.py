"""How the selected visits get to a goal, and how that changes."""

import polars as pl

from mining.errors import InputError
from mining.patterns import holders
from mining.sessions import Sessions
from mining.tracking import find_trends
from mining.traffic import goals as mining_goals
from mining.traffic.goals import reached, up_to_goal
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.samples import estimates
from webcares.traffic.goals import converters
from webcares.visits import overview
from webcares.visits.conditions import Mask, info
from webcares.visits.selection import Selection
from webcares.visits.steps import with_steps

PERIODS = 10


@cached("Following visits to the goal", on_disk=False)
def _ways(selection: Selection, goal: str) -> Sessions:
    if converters(selection, goal).is_empty():
        raise InputError("No visit reached this goal on these days.")
    sessions, (pages,) = with_steps(selection, [f"goal:{goal}"])
    return up_to_goal(sessions, pages)


def _with_shares(ways: Sessions, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `shares`, in `PERIODS` of equal length."""
    starts = info(ways)["start"].to_numpy()
    periods = (starts - starts[0]) * PERIODS // (starts[-1] - starts[0] + 1)
    return rows.with_columns(mining_goals.shares_by_period(ways, rows, periods))


@cached("Mining the routes to the goal")
@estimates("count")
def routes(selection: Selection, goal: str, work: Work | None = None) -> pl.DataFrame:
    ways = _ways(selection, goal)
    return _with_shares(ways, mining_goals.routes(ways, work))


@cached("Comparing those who reach the goal with the others")
@estimates("count_one", "count_other")
def telling_pages(selection: Selection, goal: str, work: Work | None = None) -> pl.DataFrame:
    ways = _ways(selection, goal)
    if reached(ways).all():
        raise InputError("Every one of these visits reached the goal, so there are no others.")
    return _with_shares(ways, mining_goals.telling_pages(ways, work))


@cached("Looking for trends")
@estimates("visits", "count")
def changes(selection: Selection, goal: str, work: Work | None = None) -> pl.DataFrame:
    """The significant rises and falls of pages and paths among those who reach the goal."""
    ways, silent = _ways(selection, goal), overview.unseen(selection)
    arriving = ways.take(reached(ways))
    return find_trends(arriving, zone=selection.site.timezone, unseen=silent, work=work).frame


def taking(selection: Selection, goal: str, pages: list[str], reaching: bool) -> Mask:
    """The visits that take a path, on their way to the goal or without ever reaching it."""
    ways = _ways(selection, goal)
    return holders(ways, "paths", pages) & (reached(ways) == reaching)
