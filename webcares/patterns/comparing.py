"""The patterns that tell two segments apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mining.errors import InputError
from mining.journeys import contrast
from mining.sessions import OUTSIDE, Sessions
from mining.sessions.typed_pages import matching_any
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.jobs.samples import Counts, making
from webcares.logs.rules import rules_of
from webcares.sites.models import Site
from webcares.visits.conditions import CONDITIONS, Term, info, satisfying, saved_goal, terms_of
from webcares.visits.selection import Selection

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Comparison:
    patterns: pl.DataFrame
    """Those of `contrast` that are significant."""
    sizes: list[int]
    shared: int
    """Sessions in both segments, which are left out."""


def conditions_of(selection: Selection, typed: str) -> str:
    """From a saved segment's name, conditions, or a page that was seen."""
    if typed.startswith(("/", "*", "http://", "https://")):
        return str(Term("visited", typed))
    return Selection.of(selection.site, segment=typed).segment


def sides(selection: Selection, one: str, other: str) -> NDArray[np.int64]:
    """For each selected session: 0, 1, 2 for both, or -1. Without `other`, all the rest are 1."""
    sessions = selection.sessions()
    first = satisfying(sessions, one, selection.site)
    second = satisfying(sessions, other, selection.site) if other else ~first
    return first + 2 * second - 1


def defining_pages(sessions: Sessions, conditions: str, site: Site) -> list[str]:
    """The pages and sources that tell segments apart only because the conditions name them."""
    names = sessions.pages.cast(pl.String)
    named = np.zeros(len(names), bool)
    rules, terms = rules_of(site), terms_of(conditions)
    goals = (name for term in terms if term.condition == "goal" for name in term.value.split("|"))
    for term in [*terms, *(saved_goal(site, name.strip()) for name in goals)]:
        if term.condition in ("source", "channel", "campaign", "referrer"):
            named |= names.str.starts_with(OUTSIDE).to_numpy()
        elif CONDITIONS[term.condition].names_pages:
            named |= matching_any(names, term.value, rules)
    return names.filter(named).to_list()


@cached("Comparing the segments")
def comparison(
    selection: Selection, one: str, other: str, kind: str, work: Work | None = None
) -> Comparison:
    with making(Counts.ESTIMATED):
        sessions, groups = selection.sessions(), sides(selection, one, other)
    mined = sessions.for_mining()
    is_mined = info(sessions)["id"].is_in(info(mined)["id"].implode()).to_numpy()
    groups = groups[is_mined]
    *sizes, shared = (np.bincount(groups[groups >= 0], minlength=3) * selection.one_in).tolist()
    if not all(sizes):
        raise InputError(
            f"Segment {'AB'[sizes.index(0)]} has no visits of two or more steps of its own. "
            "Choose other segments, or widen the filter."
        )
    ignoring = defining_pages(mined, f"{one} {other}", selection.site)
    found = contrast(
        mined, np.where(groups == 2, -1, groups), kind=kind, ignoring=ignoring, work=work
    )
    found = found.with_columns(pl.col("count_one", "count_other") * selection.one_in)
    return Comparison(found.filter(pl.col("p") < SIGNIFICANCE), sizes, shared)
