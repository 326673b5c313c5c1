"""Holding a site's latest lines against the alert rules."""

from dataclasses import asdict, replace
from datetime import date, datetime, timedelta

import polars as pl
from django.db import transaction

from mining.alerts.activity import HISTORY_DAYS, SERVER_FAILS, Activity, count_minutes, goal_series
from mining.alerts.rules import Trouble, review
from mining.health.totals import BY_PERSON
from mining.work import Work
from webcares.jobs.cache import cached
from webcares.logs import stored
from webcares.messaging import outbox
from webcares.messaging.models import Watch
from webcares.reports.privacy import LEAST_VISITORS, without_addresses
from webcares.sites.models import Site
from webcares.traffic.goals import converted
from webcares.visits.days import logged_days
from webcares.visits.overview import visit_column
from webcares.visits.selection import Selection

DAYS_READ = HISTORY_DAYS + 8
DAYS_OF_DELAYS = 14
PAGES_NAMED = 3


def check(site: Site, now: datetime, work: Work) -> None:
    """Opens and closes alerts, and puts their messages in the outbox in the same commit."""
    minute = int(now.timestamp()) // 60
    if (activity := activity_of(site, now, work)) is None:
        return
    Watch.objects.get_or_create(site=site)
    with transaction.atomic():
        # Two checks at once must not both open the same alert.
        watch = Watch.objects.select_for_update().get(site=site)
        _note_arrival(watch, activity, minute, now)
        recent = list(site.alerts.exclude(closed__lt=now - timedelta(DAYS_READ)))
        for alert in recent:
            if not alert.closed and alert.trouble.goal not in ("", *activity.goals):
                alert.close(replace(alert.trouble, ended=minute))  # Its goal is gone.
        lasting = {(one.trouble.kind, one.trouble.goal): one for one in recent if not one.closed}
        for trouble in review(activity, minute, [one.trouble for one in recent], _delay(watch)):
            if trouble.ended is None:
                pages = _failing_pages(site, trouble) if trouble.kind == "errors" else []
                outbox.announce(site.alerts.create(facts=asdict(trouble), pages=pages))
            else:
                alert = lasting[trouble.kind, trouble.goal]
                alert.close(trouble)
                outbox.announce_end(alert)


def activity_of(site: Site, now: datetime, work: Work) -> Activity | None:
    if (logged := logged_days(site)) is None:
        return None
    last = min(logged.last, now.astimezone(site.zone).date())
    goals = tuple(site.goals.values_list("name", flat=True))
    days = [day for ago in range(DAYS_READ) if (day := last - timedelta(ago)) >= logged.first]
    counts = [_minutes_of(site, day, goals, work=work) for day in days]
    return Activity(pl.concat(counts), site.zone, goals) if counts else None


@cached("Counting the minutes")
def _minutes_of(
    site: Site, day: date, goals: tuple[str, ...], work: Work | None = None
) -> pl.DataFrame:
    """Day by day, so that a check reads only the day that has new lines."""
    selection = Selection(site, day, day)
    starts = visit_column(selection, "start")
    reached = {goal_series(name): starts.filter(converted(selection, name)) for name in goals}
    lines = stored.requests(site, selection.start, selection.end)
    return count_minutes(lines, {"visits": starts, **reached})


def _note_arrival(watch: Watch, activity: Activity, minute: int, now: datetime) -> None:
    if (until := activity.logged_until(minute)) == watch.logged_until:
        return
    if watch.logged_until and len(
        new := activity.minutes("logged", watch.logged_until, minute + 1)
    ):
        today = now.date().isoformat()
        watch.delays[today] = max(watch.delays.get(today, 0), minute - int(new[0]))
        watch.delays = dict(sorted(watch.delays.items())[-DAYS_OF_DELAYS:])
    watch.logged_until = until
    watch.save()


def _delay(watch: Watch) -> int | None:
    """The worst day is left out, so that lines held back by one outage teach nothing."""
    delays = sorted(watch.delays.values())
    return max(delays[:-1] or delays, default=None)


def _failing_pages(site: Site, trouble: Trouble) -> list[str]:
    """As a report would name them. One person may have many addresses, or many browsers."""
    lines = stored.requests(site, trouble.since * 60, trouble.until * 60)
    path = pl.col("target").str.replace(r"[?;#].*", "")
    people = pl.min_horizontal(pl.n_unique("client"), pl.n_unique("agent"))
    counts = lines.filter(SERVER_FAILS, BY_PERSON).group_by(path).agg(people=people).collect()
    common = counts.filter(pl.col("people") >= LEAST_VISITORS)
    paths = common.sort("people", "target", descending=[True, False])["target"]
    day = datetime.fromtimestamp(trouble.since * 60, site.zone).date()
    return without_addresses(paths, Selection(site, day))[:PAGES_NAMED].to_list()
