"""A site with more visits than are held at once, against the answers without that limit."""

import json
from datetime import date

import pytest

from tests.api_client import Api
from tests.full_site import fill, options_for
from webcares.cli.main import main
from webcares.demo.simulator import Traffic, build_site
from webcares.logs import stored
from webcares.logs.importing import import_logs
from webcares.sites.access import Need
from webcares.visits.selection import Selection
from webcares.visits.views import default_days
from webcares.visits.views.visits import VISIT_COLUMNS
from webcares.web.routes import PAGES, TABLES

VISITS, LIMIT = 6000, 1600
FUNNEL = {"steps": ["/study/fees", "/study/apply"]}
WIDE, NARROW = {"segment": "-length:3"}, {"segment": "visited:/study/apply device:phone"}
EXACT = [
    *((name, WIDE) for name in ("totals", "traffic", "top-pages", "sources", "countries")),
    ("stats", {"by": "device", "goal": "visited:/study/apply", **WIDE}),
    ("visit-lengths", {}),
    ("segments", {}),
    ("saved-patterns", {}),
    ("visits", NARROW),
    ("visits", {"kind": "paths", "pages": FUNNEL["steps"]}),
    ("funnel-visits", {"step": 2, **FUNNEL}),
    ("forks", NARROW),
]
RECOUNTED = [
    *(("patterns", {"kind": kind, "min_count": 100, "mode": "all"}) for kind in ("sets", "paths")),
    ("patterns", {"kind": "trees", "min_count": 40, "mode": "all"}),
    ("patterns", {"kind": "sequences", "min_support": "2%"}),
    ("patterns", {"top": 5}),
    ("pattern-rules", {"min_support": "2%"}),
]


@pytest.fixture
def api(site, owner, tmp_path):
    site.url = ""
    site.save()
    Traffic(build_site(), VISITS, end=date(2026, 6, 30), days=70).write_log(tmp_path / "a.log")
    import_logs(site, [tmp_path / "a.log"])
    site.refresh_from_db()
    return Api(owner.user)


def answer(api, name, options):
    found = api.table(name, rows=1000, **options).json()
    rows = [{k: v for k, v in row.items() if k != "also"} for row in found["results"]]
    return rows, found.get("sample", {}).get("counts")


def test_each_figure_is_exact_or_says_what_it_is(api, site, owner, settings, capsys, monkeypatch):
    api.do("save-segment", name="Phones", conditions="device:phone")
    api.do("save-pattern", kind="paths", pages=FUNNEL["steps"])
    estimated = [("funnel", FUNNEL), ("flow", {"page": "/"}), ("findings", {})]
    truths = [answer(api, *one) for one in EXACT + RECOUNTED + estimated]
    for one, (rows, counts) in zip(EXACT + RECOUNTED + estimated, truths, strict=True):
        assert rows and counts is None, one
    everyone = Selection(site).sessions()

    settings.MOST_VISITS = LIMIT
    read, sessions = [], stored.sessions
    monkeypatch.setattr(stored, "sessions", lambda *a: read.append(sessions(*a)) or read[-1])
    for one in EXACT:
        assert answer(api, *one) == truths.pop(0), one
    for one in RECOUNTED:
        (rows, counts), true = answer(api, *one), truths.pop(0)[0]
        assert [row for row in rows if row not in true] == [], one
        assert counts == "exact" and len(rows) >= 0.9 * len(true), one
    funnel, flow, findings = (answer(api, *one) for one in estimated)
    assert {funnel[1], flow[1], findings[1]} == {"estimated"}
    for column in ("sessions", "dropped", "left", "conversion"):
        assert [row[column] for row in funnel[0]] == [row[column] for row in truths[0][0]]
    ours, true = (sum(row["sessions"] for row in one[0]) for one in (flow, truths[1]))
    assert ours == pytest.approx(true, rel=0.2)
    ours, true = ({row["id"]: row["sessions"] for row in one[0]} for one in (findings, truths[2]))
    both = ours.keys() & true.keys()
    assert sum(map(ours.get, both)) == pytest.approx(sum(map(true.get, both)), rel=0.25) != 0
    assert any("Estimated from 1 in 4 visitors" in row["summary"] for row in findings[0])
    assert max(map(len, read)) <= 1.2 * LIMIT

    sample = Selection(site).sessions()
    assert sample.info["id"].equals(everyone.info.filter(everyone.info["visitor"] % 4 == 0)["id"])
    assert api.table("visits").json()["sample"]["one_in"] == 4
    assert "sampled-1-in-4" in api.table("visits", export="csv")["Content-Disposition"]
    assert "only a sample of 1 in 4 visitors" in owner.get("/s/example/visits").text
    assert "sample" not in owner.get("/s/example/overview").text.partition("<main")[2]
    assert "scaled up from a sample of 1 in 4" in owner.get("/s/example/report-file").text

    main(["sessions", "example", "--json"])
    assert len(capsys.readouterr().out.splitlines()) == len(everyone)
    main(["mine", "example", "--kind", "paths", "--top", "1", "--json"])
    printed = capsys.readouterr()
    assert "counted in all visits" in printed.err
    assert json.loads(printed.out)["count"] == api.rows("patterns", kind="paths")[0]["count"]


GOAL = {"goal": "Applied"}
SCALED = [
    ("link-use", {}, "taken visits"),
    ("pairs", {"min_visits": 20}, "sessions adjacent followed"),
    ("around", {"centre": "/"}, "sessions followed"),
    ("graph-edges", {}, "sessions followed"),
    ("clusters", {"clusters": 2}, "sessions"),
    ("life-cycles", {"rank": "most visited"}, "count"),
    ("states", {}, "sessions"),
    ("ranges-pairs", {}, "old_count count"),
    ("segment-patterns", {"one": "/study/apply"}, "count_one count_other"),
    ("goal-routes", GOAL, "count"),
    ("goal-pages", GOAL, "count_one"),
]


def test_structure_and_changes_give_counts_for_all_visits(api, settings, capsys):
    api.do("save-goal", name="Applied", kind="visited", target="/study/apply")
    exact = [("ranges-by-day", {}), ("ranges-pages", {}), ("ranges-pages", WIDE)]
    exact.append(("step-visits", dict(zip(("source", "target"), FUNNEL["steps"], strict=True))))
    exact.append(("share-over-time", {"kind": "paths", "pages": FUNNEL["steps"]}))
    truths = [answer(api, name, options) for name, options, *_ in exact + SCALED]
    commonest = max(row["sessions"] for row in api.rows("pairs"))

    settings.MOST_VISITS = LIMIT
    for one in exact:
        assert answer(api, *one) == truths.pop(0), one
    for (name, options, columns), (true, _) in zip(SCALED, truths, strict=True):
        rows, counts = answer(api, name, options)
        assert counts == "estimated", name
        for column in columns.split():
            ours, theirs = (max(row[column] or 0 for row in one) for one in (rows, true))
            assert ours == pytest.approx(theirs, rel=0.35), (name, column)
    main(["pairs", "example", "--min-visits", str(commonest * 2 // 3), "--json"])
    printed = capsys.readouterr()
    assert printed.out and "estimates" in printed.err


def test_only_lists_of_visits_are_left_as_a_sample(site, owner, member, settings):
    known = fill(Api(owner.user))
    settings.MOST_VISITS = len(Selection(site).sessions()) // 3
    unscaled, viewer, api = [], member("viewer"), Api(owner.user)
    for page in PAGES.values():
        for client in [owner] * page.filtered + [viewer] * (page.need == Need.READ):
            shown = client.get(f"/s/example/{page.name}", options_for(page, known))
            assert shown.status_code in (200, 400), page.name
            if "sampled" in shown.get("Webcares-Sample", ""):
                unscaled.append(page.name)
    for table in TABLES.values():
        if table.columns is not VISIT_COLUMNS:
            found = api.table(table.name, **options_for(table, known)).json()
            if found.get("sample", {}).get("counts") == "sampled":
                unscaled.append(table.name)
    assert unscaled == []
    assert "times as large" not in owner.get("/s/example/report-file").text


def test_pages_reach_back_as_far_as_they_need(api, owner, monkeypatch):
    assert "reaches back" not in owner.get("/s/example/patterns").text
    monkeypatch.setattr(default_days, "ENOUGH_VISITS", 1000)
    page = owner.get("/s/example/patterns").text
    assert "reaches back to 3 Jun 2026: 28 days" in page
    assert "from=2026-04-22" in page  # All time
    monkeypatch.setattr(default_days, "ENOUGH_VISITS", 3500)
    assert "56 days are enough" in owner.get("/s/example/patterns").text
    assert "reaches back" not in owner.get("/s/example/patterns?to=2026-06-30").text
    assert api.rows("totals")[0]["sessions"] > 0.95 * VISITS
