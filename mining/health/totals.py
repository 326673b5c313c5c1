"""What adds up, day by day: the tables of Health are sums of these. Times are seconds since 1970.

They run in every import. So lines are chosen by numbers, and text is looked at only in those that
are left, or after `Days.sums` has grouped them.
"""

from __future__ import annotations

from collections.abc import Callable
from weakref import WeakKeyDictionary

import polars as pl

from mining.health.histograms import bucket_of
from mining.health.targets import own_host
from mining.sessions.agents import crawlers_of
from mining.sessions.days import Days
from mining.sessions.documents import Kind
from mining.sessions.families import about, claims_of
from mining.sessions.reasons import Reason

GONE = (404, 410)

_status, _fate, _kind = pl.col("status").fill_null(200), pl.col("fate"), pl.col("kind")
_duration, _page = pl.col("duration_ms"), pl.col("page")
_by_robot, _sends = pl.col("by_robot"), pl.col("sends")
_is_document = _kind == Kind.DOCUMENT.value
_fails = _status >= 400
_redirects = _status.is_between(300, 399) & (_status != 304)

COUNTS = (_fate != Reason.FOREIGN.value) & (_fate != Reason.EXCLUDED.value)
BY_PERSON = COUNTS & ~_by_robot & (_fate != Reason.PREFETCH.value)
BY_CRAWLER = (_fate == Reason.AGENT.value) | (_fate == Reason.AI.value)
HAS_A_TIME = (
    _duration.is_between(0, float("inf"), "left")
    & (_is_document | (_kind == Kind.FILE.value))
    & ~_fails
    & COUNTS
)
IS_AN_ANSWER = _sends | ~_redirects
IS_CALL = _sends | ~_is_document
TIMED_PAGE = pl.when(_is_document).then(_page).otherwise(_page.str.splitn("?", 2).struct[0])


def _new_visit(*keys: str) -> pl.Expr:
    """A visit counts at its first such line, and so only once if it runs past midnight."""
    return pl.col("stay").is_not_null() & pl.struct("stay", *keys).is_first_distinct()


_setbacks_of: WeakKeyDictionary[Days, pl.DataFrame] = WeakKeyDictionary()


def with_targets(rows: pl.DataFrame) -> pl.DataFrame:
    """Calls the `named_target` just `target`, and drops the rows of other sites' hosts."""
    return rows.rename({"named_target": "target"}).drop_nulls("target")


def _setbacks(days: Days) -> pl.DataFrame:
    """All errors and people's redirects, with the raw `url`. Four totals share the reading."""
    if days not in _setbacks_of:
        what = ["day", "time", "target", "named_target", "kind", "status", "sends"]
        who = ["stay", "fate", "by_robot", "agent", "referrer", "referrer_page", "source"]
        wanted = (_fails & COUNTS) | (_fate == Reason.REDIRECT.value)
        lines = days.lines([*what, *who], where=wanted)
        _setbacks_of[days] = with_targets(lines.rename({"target": "url"}))
    return _setbacks_of[days]


def errors(days: Days) -> pl.DataFrame:
    """`requests`, `first`, `last` and people's `visits`, by target, status and whether the request
    `sends` something, as a form does.

    The rest tells probes from faults. Of the visits, the `browsers` also loaded an asset, and
    the `arrivals` came by a link from elsewhere. `one_agent` and `other_agent` are equal if all
    had the same. `searched` are the requests of search engines, and `robots` those of others.
    """
    lines = _setbacks(days).filter(_fails)
    agents = lines.filter(BY_CRAWLER)["agent"].unique()
    purposes = claims_of(agents).select(about(pl.col("family"), "purpose")).to_series()
    engines = agents.filter(purposes == "search").implode()
    lines = lines.with_columns(
        stay=pl.when(BY_PERSON).then("stay"),
        searched=pl.col("agent").is_in(engines).fill_null(False),
        # A browser ends a host with a slash, which forgers tend to forget.
        linked=pl.col("source").is_not_null() & pl.col("referrer").str.contains("//[^/]+/"),
        tagged=pl.col("url").str.contains("[?&](?:utm_|gclid|fbclid|mc_cid)"),
    )
    concerned = days.in_stays(lines["stay"])
    loaded = days.lines(["stay"], where=concerned & (_kind == Kind.EMBEDDED.value) & ~_fails)
    icons = lines.filter(pl.col("target") == "/favicon.ico")
    browsing = pl.concat([loaded["stay"], icons["stay"]]).unique().implode()
    visit = pl.col("visits")
    lines = lines.with_columns(visits=_new_visit("target", "status")).with_columns(
        browsers=visit & pl.col("stay").is_in(browsing),
        arrivals=visit & (pl.col("linked") | pl.col("tagged")) & ~_sends,
        agent=pl.when(visit).then("agent"),
        robots=_by_robot & ~pl.col("searched"),
    )
    return lines.group_by("day", "target", "kind", "status", "sends").agg(
        pl.sum("visits", "browsers", "arrivals", "searched", "robots"),
        requests=pl.len(),
        first=pl.min("time"),
        last=pl.max("time"),
        one_agent=pl.min("agent"),
        other_agent=pl.max("agent"),
    )


def error_referrers(days: Days) -> pl.DataFrame:
    """People's `visits` by target, status and `referrer`: a page of the site, or another's host."""
    lines = _setbacks(days).filter(_fails, BY_PERSON)
    lines = lines.with_columns(referrer=pl.coalesce("referrer_page", "source")).drop_nulls(
        "referrer"
    )
    keys = ["target", "status", "referrer"]
    return lines.filter(_new_visit(*keys)).group_by("day", *keys).agg(visits=pl.len())


def after_errors(days: Days) -> pl.DataFrame:
    """`visits` by missing target and the `page` that they saw next, other than by going back."""
    missed = _status.is_in(GONE) & _is_document & (_fate == Reason.ERROR.value)
    lines = _setbacks(days).filter(missed).filter(_new_visit("target"))
    concerned = days.in_stays(lines["stay"])
    views = days.lines(["stay", "time", "page"], where=concerned & (_fate == Reason.PAGEVIEW.value))
    # The home page is where people start over, and says nothing of what they were after.
    onward = views.filter(_page != "/").with_columns(following=_page.shift(-1).over("stay"))
    pairs = lines.join_asof(
        onward, on="time", by="stay", strategy="forward", check_sortedness=False
    )
    went_back = _page == pl.col("referrer_page")
    pairs = pairs.with_columns(page=pl.when(went_back).then("following").otherwise("page"))
    return pairs.drop_nulls("page").group_by("day", "target", "page").agg(visits=pl.len())


def followed_redirects(days: Days) -> pl.DataFrame:
    """People's `requests` by `referrer_page`, and the target and status of the redirect."""
    lines = _setbacks(days).filter(_redirects).drop_nulls("referrer_page")
    return lines.group_by("day", "referrer_page", "target", "status").agg(requests=pl.len())


def served(days: Days) -> pl.DataFrame:
    """What did not fail, by target, `sends` and whether it `redirects`: `requests`, `bytes`,
    `robot_bytes`, people's `views`, and the `first` and `last` time."""
    rows = days.sums(
        ["day", "named_target", "kind", "sends", (_redirects & ~_sends).alias("redirects")],
        ~_fails & COUNTS,
        bytes=pl.col("bytes"),
        robot_bytes=pl.col("bytes") * _by_robot,
        views=_fate == Reason.PAGEVIEW.value,
    )
    return with_targets(rows).cast({"views": pl.UInt32})


def timings(days: Days) -> pl.DataFrame:
    """`requests` by `page`, `call` (a form, or data for a script) and `bucket` of response time,
    and the `waiting_ms` of people. Errors, and redirects of pages, are left out. A key may have
    several rows."""
    bucket, waiting = bucket_of(_duration).alias("bucket"), _duration * BY_PERSON
    rows = days.sums(
        ["day", "host", "page", "kind", IS_CALL.alias("call"), bucket],
        HAS_A_TIME & IS_AN_ANSWER,
        waiting_ms=waiting.cast(pl.Float64),
    ).filter(own_host(days.hosts))
    if not rows.select(_is_document.all()).item():
        rows = rows.with_columns(page=TIMED_PAGE)
    return rows.drop_nulls("page").drop("host", "kind", "first", "last")


def fetches(days: Days) -> pl.DataFrame:
    """`requests`, `bytes` and the `last` time of robots that name themselves, by `crawler`, its
    `token`, the raw `target`, its `page` and `kind`, and status. A key may have several rows.

    A known family keeps its `client`, so that ranges which are loaded later can judge it. Where
    that is a hash, `genuine` holds what the ranges said when the line was stored.
    """
    keys = ["day", "host", "agent", "client", "genuine", "status", "target", "page", "kind"]
    rows = days.sums(keys, BY_CRAWLER, bytes=pl.col("bytes"))
    agents = rows["agent"].unique()
    rows = rows.filter(own_host(days.hosts)).join(crawlers_of(agents).with_columns(agents), "agent")
    rows = rows.with_columns(pl.when(pl.col("family").is_not_null()).then("client"))
    return rows.drop("host", "agent", "family", "first")


TOTALS: dict[str, Callable[[Days], pl.DataFrame]] = {
    total.__name__: total
    for total in (
        errors,
        error_referrers,
        after_errors,
        followed_redirects,
        served,
        timings,
        fetches,
    )
}
