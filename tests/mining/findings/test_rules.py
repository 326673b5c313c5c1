"""Each rule on visits that are few enough to count by eye."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

from mining import Sessions
from mining.findings import Finding, Structure, find_faults, ranked
from mining.findings.cases import cases
from mining.findings.click_table import Steps
from mining.findings.outcomes import outcome

BACKGROUND = [f"/ /p{a} /p{b}" for a in range(6) for b in range(6) if a != b] * 10


def visits(*texts, referrers=True):
    """`a b <a c` opens b, goes back to a without a request, and opens c. `b+` is a long stay."""
    rows = []
    for number, text in enumerate(texts):
        time, current = number * 100, None
        for word in text.split():
            page = word.strip("<+")
            if not word.startswith("<"):
                referrer = f"https://example.org{current}" if current and referrers else None
                rows.append((time, f"visitor{number}", page, referrer, "example.org"))
                time += 200 if word.endswith("+") else 8
            current = page
    names = ["time", "client", "page", "referrer", "host"]
    return Sessions.from_frame(pl.DataFrame(rows, names, orient="row", infer_schema_length=None))


def followed(sessions):
    steps = Steps(sessions)
    pairs = steps.frame.filter(pl.col("origin") >= 0).select("origin", "page").unique()
    links = [steps.named(*pair) for pair in pairs.iter_rows()]
    return Structure(pl.DataFrame(links, ["source", "target"], orient="row"))


def crawled(sessions, *more_links, unlinked=(), **facts):
    links = followed(sessions).links.rows() + list(more_links)
    links = pl.DataFrame(links, ["source", "target"], orient="row").with_columns(menu=False)
    pages = sorted({*links["source"], *links["target"], *unlinked})
    depths = [None if page in unlinked else int(page != "/") for page in pages]
    return Structure(links, pl.DataFrame({"page": pages, "kind": "html", "depth": depths}), **facts)


def found(kind, sessions, structure=None):
    faults = find_faults(sessions, structure or followed(sessions))
    return [one for one in faults if one.kind == kind]


def pages(kind, *arguments):
    return [one.pages for one in found(kind, *arguments)]


def test_a_missing_link_is_one_finding_with_its_clicks():
    sessions = visits(*BACKGROUND, *["/fees /study /how /apply"] * 30, *["/fees /p1"] * 40)
    (one,) = found("missing-link", sessions)
    assert (one.pages, one.via, one.sessions) == (("/fees", "/apply"), ("/study", "/how"), 30)
    assert (one.facts["clicks"], one.facts["saved"]) == (3, 60)


@pytest.mark.parametrize(("others", "expected"), [(160, 1), (161, 0)])
def test_a_missing_link_takes_a_fifth_of_the_visits(others, expected):
    sessions = visits(*BACKGROUND, *["/fees /study /apply"] * 40, *["/fees"] * others)
    assert len(found("missing-link", sessions)) == expected


def test_staying_counts_and_passing_through_does_not():
    onward = [f"/fees /study /apply{{}} /p{n % 6}" for n in range(36)]
    assert not found("missing-link", visits(*BACKGROUND, *(way.format("") for way in onward)))
    stayed = visits(*BACKGROUND, *(way.format("+") for way in onward))
    assert pages("missing-link", stayed) == [("/fees", "/apply")]


def test_no_link_is_missing_that_exists_or_that_all_visits_end_at():
    sessions = visits(*BACKGROUND, *["/fees /study /apply"] * 30)
    assert not found("missing-link", sessions, crawled(sessions, ("/fees", "/apply")))
    everyone = visits(*(f"/p{n % 9} /study /apply" for n in range(200)))
    assert not found("missing-link", everyone)


def test_the_page_that_only_feeds_the_start_is_not_blamed():
    by_hub = ["/hub /fees /study /apply"] * 40 + ["/hub /fees"] * 20
    direct = ["/fees /study /apply"] * 20 + ["/fees"] * 10
    assert pages("missing-link", visits(*BACKGROUND, *by_hub, *direct)) == [("/fees", "/apply")]


def test_nor_is_a_quiet_page_on_the_way():
    ways = ["/fees /study /how /apply"] * 30 + ["/fees"] * 90 + ["/study"] * 15
    assert pages("missing-link", visits(*BACKGROUND, *ways)) == [("/fees", "/apply")]


def test_one_persons_habit_is_no_finding():
    sessions = visits(*BACKGROUND, *["/fees /study /apply"] * 30)
    alone = replace(sessions, info=sessions.info.with_columns(visitor=pl.lit(1)))
    assert find_faults(alone, followed(sessions)) == []


@pytest.mark.parametrize(
    ("way", "referrers"), [("/ /p0 </ /rents", True), ("/ /p0 / /rents", False)]
)
def test_a_backtrack_shows_in_referrers_or_in_a_repeated_page(way, referrers):
    sessions = visits(*BACKGROUND, *[way] * 30, *["/ /rents"] * 10, referrers=referrers)
    structure = followed(sessions) if referrers else Structure()
    (one,) = found("backtrack", sessions, structure)
    assert (one.pages, one.via, one.sessions) == (("/p0", "/rents"), ("/",), 30)
    assert not found("missing-link", sessions, structure)


def test_a_backtracks_target_is_where_people_stop():
    sessions = visits(*BACKGROUND, *["/ /p0 </ /money /rents"] * 14)
    assert pages("backtrack", sessions) == [("/p0", "/rents")]


def test_going_back_to_what_everyone_opens_is_chance():
    turns = [f"/ /p0 </ /p{n}" for n in range(1, 6)] * 20
    assert not found("backtrack", visits(*BACKGROUND, *turns))


def test_a_dead_end_is_judged_against_its_section():
    news = [f"/ /news/{n}" for n in range(4)] * 40
    docs = [f"/ /docs/{n} /p1" for n in range(4)] * 40 + ["/ /docs/end", "/ /docs/a.pdf"] * 40
    sessions = visits(*news, *docs, *["/ /docs/end /p1"] * 10)
    sections = pl.DataFrame({"page": sessions.pages, "section": sessions.pages.str.head(5)})
    structure = replace(followed(sessions), sections=sections)
    ends = {one.pages[0]: one for one in found("dead-end", sessions, structure)}
    assert ends.keys() - {"/p1"} == {"/docs/end"}
    assert (ends["/docs/end"].sessions, ends["/docs/end"].facts["share"]) == (40, 0.8)
    assert not found("dead-end", sessions, replace(structure, busy=sessions.info["id"]))


@pytest.mark.parametrize(("stretch", "unvisited"), [(1, []), (1000, [("/fax",)])])
def test_a_page_is_not_unvisited_for_a_few_quiet_days(stretch, unvisited):
    stored = visits("/ /fax", *BACKGROUND)
    later = stored.take(np.arange(len(stored)) > 0)
    later = replace(later, times=later.times * stretch)
    assert pages("unvisited", later, crawled(stored)) == unvisited


def test_a_crawl_shows_orphans_unvisited_pages_and_unused_links():
    extra = ["/old"] * 4 + ["/uncrawled"] * 3 + ["/p1 /rare", "/p1 /search?q=a", "/once"]
    sessions = visits(*BACKGROUND, *extra)
    links = [("/", "/fax"), ("/", "/rare"), ("/", "/search")]
    structure = crawled(sessions, *links, unlinked=["/old"])
    assert pages("orphan", sessions, structure) == [("/old",), ("/uncrawled",)]
    assert pages("unvisited", sessions, structure) == [("/fax",)]
    assert ("/", "/rare") in pages("unused-link", sessions, structure)
    assert ("/", "/fax") not in pages("unused-link", sessions, structure)
    assert not found("orphan", sessions, replace(structure, complete=False))
    assert not {one.kind for one in find_faults(sessions, followed(sessions))} & {
        "orphan",
        "unvisited",
        "unused-link",
    }


def test_the_cases_are_the_visits_that_a_finding_counts():
    ways = ["/fees /study /apply", "/ /p0 </ /rents", "/old"] * 30 + ["/p1 /rare"]
    sessions = visits(*BACKGROUND, *ways)
    structure = crawled(sessions, ("/", "/fax"), ("/", "/rare"), unlinked=["/old"])
    faults = find_faults(sessions, structure)
    assert len({one.kind for one in faults}) == 5
    for one in faults:
        assert cases(Steps(sessions), structure, one.kind, one.pages).behind.sum() == one.sessions


@pytest.mark.parametrize(
    ("kind", "size", "count", "verdict"),
    [
        ("dead-end", 100, 20, "helped"),
        ("orphan", 100, 0, "helped"),
        ("goal", 100, 20, "worse"),
        ("dead-end", 100, 45, "unchanged"),
        ("dead-end", 4, 1, "too early"),
        ("dead-end", 0, 0, "too early"),
    ],
)
def test_an_outcome_needs_more_than_chance(kind, size, count, verdict):
    counts, sizes = np.array([50, 99, count]), np.array([100, 100, size])
    assert outcome(kind, counts, sizes, 1).verdict == verdict


def test_harm_and_recency_set_the_order():
    def fault(kind, visits, since=1, until=None):
        days = {"since": date(2026, 3, since), "until": until and date(2026, 3, until)}
        return Finding(kind, ("/a",), visits, visits, **days)

    expected = [
        fault("failing", 40, since=27),
        fault("failing", 9000, since=20, until=21),
        fault("failing", 100),
        fault("missing-link", 500),
        fault("missing-file", 2000),
        fault("failing", 3),
    ]
    assert ranked(expected[::-1], (date(2026, 3, 1), date(2026, 3, 30))) == expected


@pytest.mark.parametrize(
    "way",
    [
        "/list /list?page=2 /list?page=3",
        "/album /photo-1 /photo-2 /photo-3",
        "/ /ask.php?id=se </ /ask.php",
        "/blog /blog/first </blog /blog/page/2",
        "/course /user/login /my-courses",
    ],
)
def test_leafing_through_and_logging_in_are_no_faults(way):
    sessions = visits(*BACKGROUND, *[way] * 40, *["/ /ask.php"] * 5)
    assert not found("missing-link", sessions) + found("backtrack", sessions)


def test_a_page_that_served_its_visitors_is_no_dead_end():
    onward = [f"/ /docs/{n} /" for n in range(4)] * 40
    served = ["/docs/article", "/ /docs/contact", "/ /docs/long", "/ /docs/long /"] * 60
    assert not found("dead-end", visits(*onward, *served))


def test_a_goal_ahead_makes_a_milder_loss_a_dead_end():
    ways = [f"/ /shop/{n} /" for n in range(4)] * 40 + [
        "/ /shop/pay",
        "/ /shop/pay /shop/paid",
    ] * 60
    sessions = visits(*ways)
    paid = np.array([way.endswith("paid") for way in ways])
    assert pages("dead-end", sessions, replace(followed(sessions), converted=paid)) == [
        ("/shop/pay",)
    ]


@pytest.mark.parametrize("lists", [[], [["/"]], [["/a", "/a"]] * 9, [["/a", "/b"]] * 9])
def test_next_to_no_visits_give_no_findings(lists):
    assert find_faults(Sessions.from_lists(lists)) == []
