import html
import re
from datetime import date, timedelta
from itertools import product

import polars as pl
import pytest

from tests.browser import chromium, run
from tests.sample_logs import BROWSER, START, import_text, line, log_of
from tests.sample_site import crawl_of
from webcares.clusters.grouping import clusters_of
from webcares.reports.privacy import Shareable
from webcares.tracking.trends import trends
from webcares.visits.selection import Selection

CHAPTERS = ["overview", "findings", "health", "journeys", "patterns", "clusters", "changes"]
COMMON = [["/fees", "/study", "/apply"]] * 60 + [["/", f"/p{n % 4}", "/"] for n in range(40)]


def secretive_log():
    """Two people come so often that their pages and their source would lead every list."""
    log = log_of(
        COMMON + [["/", "/who/192.0.2.77", "/to/reader@example.net"]] * 9, apart=timedelta(0.1)
    )
    for number in range(120):
        client, when = f"203.0.113.{number % 2 + 1}", START + timedelta(hours=1.5 * number)
        steps = [("/zebra/one", "https://yak.example.net/"), ("/zebra/two", "/zebra/one")]
        steps += [("/fees", "https://www.google.com/search?q=okapi"), ("/gnu", "/fees")]
        for step, (page, referrer) in enumerate(steps):
            referrer = re.sub("^/", "https://example.org/", referrer)
            status = 404 if page == "/gnu" else 200
            log += line(client, when + timedelta(seconds=20 * step), page, referrer, status=status)
    return log + log_of([["/", "/p1"]], START).replace("https://example.org/", "http://192.0.2.5/")


def readable(report):
    return html.unescape(re.sub(r"(?s)<(script|style)>.*?</\1>", "", report))


@pytest.fixture
def secretive(site, tmp_path):
    import_text(site, tmp_path, secretive_log())
    fees = "<a href='/study'>Study</a> <a href='/quagga'>More</a>"
    pages = {"/": "<a href='/fees'>Fees</a>", "/fees": fees, "/study": "<a href='/apply'>A</a>"}
    pages |= {"/apply": "Apply", "/quagga": "Unseen", "/zebra/one": "<title>Wombat</title>wombat"}
    crawl_of(site, tmp_path, pages)
    site.notes.create(day=date(2026, 3, 4), text="Told tapir")
    site.refresh_from_db()
    return site


def test_it_names_no_address_and_no_rare_page(secretive, owner):
    assert "/zebra/one" in owner.get("/s/example/overview").text
    assert "/gnu" in owner.get("/s/example/findings?all=true").text
    response = owner.get("/s/example/report-file", {"segment": "-network:198.18.0.7"})
    assert 'attachment; filename="example-report.html"' in response["Content-Disposition"]
    report = readable(response.text)
    assert "A link would save" in report
    assert "rare page" in report
    assert not re.findall(r"(?i)zebra|yak\.|okapi|/gnu|quagga|wombat|tapir|reader@", report)
    assert not re.findall(r"\b(?:198\.18|203\.0|192\.0)\.\d+\.\d+", report)
    assert "/zebra/one" in owner.get("/s/example/tables/top-pages").text


def test_findings_name_no_rare_cause_and_no_rare_error(site, owner, tmp_path):
    """Two people make a campaign, a search, a failing page and the one link to a dead page."""
    log = log_of(COMMON * 3, apart=timedelta(0.09))
    for number in range(80):
        client, when = f"203.0.113.{number % 2 + 1}", START + timedelta(14, hours=4 * number)
        visit = [("/fees?utm_source=yak&utm_campaign=zebra", 200), ("/find?q=okapi", 200)]
        for step, (target, status) in enumerate([*visit, ("/gnu", 500), ("/site.css", 200)]):
            moment = when + timedelta(seconds=20 * step)
            log += line(client, moment, target, "https://example.org/fees", status=status)
        log += line(client, when, "/old", "https://quagga.example.net/a", status=404)
    for number in range(3):
        client = f"198.19.0.{number + 1}"
        log += line(client, START, "/old", f"https://tapir{number}.example.net/a", status=404)
    import_text(site, tmp_path, log)
    private = owner.get("/s/example/findings?all=true").text
    assert all(word in private for word in ("zebra", "/gnu", "quagga"))
    report = readable(owner.get("/s/example/report-file").text)
    assert "came from elsewhere to /old" in report
    assert not re.findall(r"(?i)zebra|\byak\b|okapi|/gnu|quagga|tapir", report)


def test_the_first_chart_names_its_days(site, owner, tmp_path):
    import_text(site, tmp_path, log_of([["/"]] * 72))
    caption = re.search("<figcaption>.*?</figcaption>", owner.get("/s/example/report-file").text)[0]
    assert re.findall(r"\d+ Mar 2026", caption) == ["2 Mar 2026", "5 Mar 2026"]


def test_screening_changes_no_count(secretive):
    private, shared = Selection(secretive).sessions(), Shareable(secretive).sessions()
    assert (shared.clicks == private.clicks).all()
    assert shared.pages.n_unique() == len(private.pages)
    assert shared.info["source"].is_null().equals(private.info["source"].is_null())
    assert shared.info["client"].unique().to_list() == [""]


def test_three_visitors_in_the_chosen_days_are_enough(site, tmp_path):
    import_text(site, tmp_path, log_of([["/", "/a"]] * 3, apart=timedelta(1)))
    site.refresh_from_db()
    assert "/a" in Shareable(site).sessions().pages
    assert "/a" not in Shareable(site, date(2026, 3, 3)).sessions().pages


def test_clusters_are_named_by_titles_alone(site):
    terms = pl.DataFrame({"page": ["/a"], "title": ["Our Fees"], "terms": [["okapi", "fees"]]})
    assert Shareable(site).fit_to_show(terms).rows() == [("/a", ["fees"])]


def test_a_dismissed_finding_leaves_the_report(secretive, owner):
    assert "Download the report" in owner.get("/s/example/report").text
    for row in owner.get("/s/example/tables/findings?export=json&kind=missing-link").json():
        owner.post("/s/example/do/dismiss-finding", {"id": row["id"]})
    assert "A link would save" not in owner.get("/s/example/report-file").text


def test_one_visit_makes_a_report(site, owner, tmp_path):
    import_text(site, tmp_path, log_of([["/lone"]]))
    report = readable(owner.get("/s/example/report-file").text)
    assert re.findall(r'id="(\w+)" class="chapter"', report) == CHAPTERS
    assert "/lone" not in report


def test_from_logs_it_stores_nothing_and_needs_no_network(tmp_path):
    log, report, scratch = tmp_path / "access.log", tmp_path / "report.html", tmp_path / "scratch"
    log.write_text(secretive_log())
    scratch.mkdir()
    done = run(tmp_path / "home", "report", log, "-o", report, "--url=example.org", TMPDIR=scratch)
    assert done.returncode == 0, done.stderr
    assert set(tmp_path.rglob("*")) == {log, report, scratch}
    with chromium() as browser:
        tab, events = browser.new_page(), []
        tab.on("request", lambda request: events.append(request.url))
        tab.on("pageerror", events.append)
        tab.goto(report.as_uri())
        assert "A link would save" in tab.locator(".summary").inner_text()
        assert re.findall(rb"/Count (\d+)", tab.pdf(format="Letter")) == [b"1"]
        for chapter in tab.locator(".chapter > summary").all():
            chapter.click()
        for chart in tab.locator(".chart").all():
            chart.locator("svg").first.wait_for()
        links = [link.get_attribute("href") for link in tab.locator("a[href]").all()]
        assert tab.locator("h1").inner_text() == "How example.org was used"
        assert tab.locator(".chart").count() >= 3
        assert tab.locator("form, input, select, [hx-get]").count() == 0
    assert links == []
    assert events == [report.as_uri()]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either log files or a --site"),
        (["{log}", "-o", "{log}"], "is no report"),
        (["{log}", "-o", "{log}.d/report.html"], "no folder"),
    ],
)
def test_a_slip_is_refused_and_costs_no_log(tmp_path, arguments, cause):
    log = tmp_path / "access.log"
    log.write_text("a line")
    done = run(tmp_path / "home", "report", *(one.format(log=log) for one in arguments))
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
    assert log.read_text() == "a line"


CLOUDFLARE = ["162.158.1.1", "172.68.2.2", "2400:cb00:3::3"]


def through(edges, page, agents=(BROWSER,), status=200):
    """One visit by each browser through each address, a day apart."""
    log = ""
    for day, (agent, edge) in enumerate(product(agents, edges)):
        when = START + timedelta(day)
        log += line(edge, when, "/", agent=agent)
        log += line(edge, when + timedelta(seconds=9), page, "https://example.org/", agent, status)
    return log


def browsers(count):
    return [f"{BROWSER} Edg/13{number}.0.0.0" for number in range(count)]


@pytest.mark.parametrize("hashes", [False, True])
@pytest.mark.parametrize(
    ("edges", "others"),
    [
        (CLOUDFLARE, 3),
        (["10.0.0.1", "10.0.0.2", "10.0.0.3"], 3),
        ([f"192.0.2.{n}" for n in (1, 2, 3)], 5),
    ],
    ids=["Cloudflare", "load balancers", "an unknown CDN"],
)
def test_one_person_through_three_proxies_is_not_three(
    site, owner, tmp_path, edges, others, hashes
):
    site.rules = {"hash_addresses": hashes}
    site.save()
    log = through(edges, "/zebra") + through(edges, "/gnu", status=404)
    log += through(edges, "/fees", browsers(others)) + through(edges, "/old", browsers(3), 404)
    import_text(site, tmp_path, log)
    assert "/gnu" in owner.get("/s/example/findings?all=true").text
    report = readable(owner.get("/s/example/report-file").text)
    assert set(re.findall(r"/(zebra|gnu|fees|old)\b", report)) == {"fees", "old"}
    assert not any(edge in report for edge in edges)


def test_it_says_when_visitors_cannot_be_told_apart(site, owner, tmp_path):
    import_text(site, tmp_path, through(["10.0.0.1"], "/fees", browsers(6)))
    report = readable(owner.get("/s/example/report-file").text)
    assert "come through a proxy" in report
    assert "10.0.0.1" not in report


def test_a_rising_page_is_named_only_if_it_is_common(site, tmp_path):
    """Internal addresses may be proxies, behind which one browser is one person."""
    log = log_of([["/"]] * 900, apart=timedelta(minutes=48))
    for number in range(360):
        client, when = f"10.0.{number // 200}.{number % 200}", START + timedelta(15, hours=number)
        log += line(client, when, "/zebra", "https://www.google.com/")
        log += line(client, when, "/site.css", "https://example.org/zebra")
    import_text(site, tmp_path, log)
    assert trends(Selection(site)).frame["pages"].to_list() == [["/zebra"]]
    [[shown]] = trends(Shareable(site)).frame["pages"].to_list()
    assert shown.startswith("rare page")


def test_rare_pages_are_not_taken_for_a_section_or_a_subject(site, tmp_path):
    study = [["/study/fees", "/study/grants", f"/study/case-{n}", "/jobs/tutor"] for n in range(8)]
    labs = [["/labs/a", "/labs/b", "/labs/c", "/jobs/a", "/jobs/b"]] * 8
    import_text(site, tmp_path, log_of(study + labs))
    site.refresh_from_db()
    grouping = clusters_of(Shareable(site), clusters=2)
    assert dict(grouping.clusters["section", "agreement"].rows()) == pytest.approx(
        {"/labs": 3 / 5, "/study": 2 / 3}
    )
    assert not grouping.clusters["name"].str.contains("rare").any()
    assert grouping.strays().select("page", "used_with").rows() == [("/jobs/tutor", "/study")]
