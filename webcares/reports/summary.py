"""The report's first page, and its chapter on health. All that is named here is screened."""

from dataclasses import replace
from typing import Any

import polars as pl

from mining.findings import KINDS, Finding
from webcares.findings import wording
from webcares.health.errors import errors_of
from webcares.health.speed import speed_of
from webcares.health.totals import span_of
from webcares.reports.privacy import LEAST_VISITORS, Shareable, public_names
from webcares.structure import snapshots
from webcares.traffic.goals import goal_counts
from webcares.visits import overview
from webcares.visits.comparison import before_of
from webcares.visits.days import Days

LEADING_FINDINGS, LEADING_ROWS, HEALTH_ROWS = 3, 5, 10


def first_page(selection: Shareable, findings: list[Finding]) -> dict[str, Any]:
    """For reports/summary.html."""
    name, titles = wording.titled(selection.site), snapshots.titles(selection.site)
    pages = overview.top_pages(selection).head(LEADING_ROWS)
    sources = overview.top_values(selection, "source").head(LEADING_ROWS)
    traffic = overview.traffic(selection)
    most = max(traffic["sessions"], default=0) or 1
    return {
        "totals": overview.totals(selection).row(0, named=True),
        "change": _change(selection),
        "step": overview.step_of(selection),
        "most": most,
        "span": span_of(selection),
        "bars": [
            {"height": f"{visits / most:.3f}", "whole": whole}
            for visits, whole in traffic.select("sessions", "whole").iter_rows()
        ],
        "has_pale_bars": not traffic["whole"].all(),
        "findings": [
            (KINDS[one.kind], wording.summary(one, name), wording.advice(one, name))
            for one in findings[:LEADING_FINDINGS]
        ],
        "too_few": wording.too_few(selection),
        "goals": goal_counts(selection).head(LEADING_ROWS).rows(named=True),
        "lists": {
            "Most visited pages": [(titles.get(row[0], row[0]), row[1]) for row in pages.rows()],
            "Where visits came from": sources.select("source", "sessions").rows(),
        },
    }


def _change(selection: Shareable) -> dict[str, Any] | None:
    """Against the period before or, if the logs lack that, the latest weeks against theirs."""
    if not (span := span_of(selection)):
        return None
    whole = Days(*span)
    for days in (whole, whole.latest(28), whole.latest(7)):
        latest = replace(selection.private, first=days.first, last=days.last)
        if (before := before_of(latest)) and before.is_fair:
            now, then = overview.visit_count(latest), overview.visit_count(before.selection)
            moved = before.change(now, then)
            figures = {"now": now, "then": then, "moved": moved, "by": abs(moved or 0)}
            return {"days": days, "before": before.days, **figures}
    return None


def health(selection: Shareable) -> dict[str, Any]:
    """For reports/health.html."""
    public = pl.Series(list(public_names(selection.private)), dtype=pl.String).implode()
    errors = errors_of(selection.private).filter(pl.col("visits") > 0)
    shown = errors.filter(pl.col("target").is_in(public), pl.col("visits") >= LEAST_VISITORS)
    slow = speed_of(selection.private).filter(pl.col("page").is_in(public))
    columns = ["target", "type", "status", "visits", "since", "state"]
    return {
        "errors": shown.select(columns).head(HEALTH_ROWS).rows(named=True),
        "failing": errors["target"].n_unique(),
        "slow": slow.head(HEALTH_ROWS).rows(named=True),
    }
