import html
import random
import re

import pytest
from django.urls import reverse

from tests.pages import rows
from tests.sample_logs import START, import_text, line, log_of
from tests.sample_site import crawl_of
from webcares.web.routes import PAGES

VISITS = [["/", "/study/fees", "/about/apply"]] * 12 + [["/", "/study/grants"]] * 20
LINKS = {
    "/": ["/study/fees", "/study/grants", "/about/history", "/brochure.zip"],
    "/study/fees": ["/about/apply", "/study/grants"],
    "/study/grants": [],
    "/about/apply": [],
    "/about/history": [],
}


def get(client, route, **options):
    return client.get(reverse(route, args=["example"], query=options))


def headline(response):
    found = re.search(r'<p class="headline">(.*?)</p>', response.text, re.S)[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", found)).split())


@pytest.fixture
def logged(site, tmp_path):
    import_text(site, tmp_path, log_of(VISITS))


@pytest.fixture
def crawled(site, tmp_path, logged):
    pages = {
        page: f"<main><p>Text {' '.join(f'<a href={to}>more</a>' for to in targets)}</p></main>"
        for page, targets in LINKS.items()
    }
    crawl_of(site, tmp_path, pages | {"/brochure.zip": "PK"})


def test_each_link_and_route_has_its_state(owner, crawled):
    found = {(r["source"], r["target"]): (r["state"], r["taken"]) for r in rows(owner, "link-use")}
    assert found == {
        ("/", "/study/grants"): ("walked", 20),
        ("/", "/study/fees"): ("walked", 12),
        ("/study/fees", "/about/apply"): ("walked", 12),
        ("/", "/about/history"): ("unwalked", 0),
        ("/study/fees", "/study/grants"): ("quiet", 0),
        ("/", "/about/apply"): ("missing", 12),
    }
    shares = {row["section"]: row["share"] for row in rows(owner, "section-links")}
    assert shares == {"top level": 2 / 3, "/study": 1 / 2}


def test_the_page_says_and_draws_the_same(owner, crawled):
    response = get(owner, "links")
    assert headline(response) == (
        "Of the 5 links in the text of your pages, visitors walk 3 and pass over 1; "
        "for 1 more, too few saw the page to tell. 1 common route has no link."
    )
    rings = re.findall(r'<figure class="ring (\w+)">(.*?)</figure>', response.text, re.S)
    lines = {state: drawing.count("stroke-width") for state, drawing in rings}
    assert lines == {"walked": 3, "unwalked": 1, "missing": 1}
    assert response.text.count('class="link-shares"') == 2
    assert "Of the 2 links in the text of /study" in headline(get(owner, "links", section="/study"))
    assert "No links to show" in get(owner, "links", section="/nowhere").text


def test_without_a_crawl_no_link_is_called_unwalked(owner, logged):
    assert "Not walked" not in get(owner, "links").text
    assert {row["state"] for row in rows(owner, "link-use")} == {"walked", "missing"}


def test_a_sample_is_not_set_against_all_visits(owner, site, tmp_path, settings):
    settings.MOST_VISITS = 30
    import_text(site, tmp_path, log_of([["/", "/a", "/b"]] * 200))
    found = rows(owner, "link-use")
    assert [row["state"] for row in found] == ["walked", "walked", "missing"]
    assert all(row["taken"] == row["visits"] == 200 for row in found)
    assert {row["share"] for row in rows(owner, "importance")} == {1}


def test_faint_clusters_give_no_advice(owner, site, tmp_path):
    chance = random.Random(0)
    pages = [f"/{section}/{number}" for section in "abc" for number in range(8)]
    import_text(site, tmp_path, log_of([chance.sample(pages, 4) for _ in range(150)]))
    response = get(owner, "structure")
    assert "no clear subjects" in headline(response)
    assert "Consider moving" not in response.text
    assert rows(owner, "stray-pages") == []


def test_a_subject_opens_into_its_parts(owner, site, tmp_path):
    visits = []
    for subject in ("art", "law"):
        parts = [[f"/{subject}/{part}/{n}" for n in range(3)] for part in ("fees", "jobs", "labs")]
        visits += parts * 10 + [[a[0], b[0]] for a in parts for b in parts if a != b] * 3
    import_text(site, tmp_path, log_of(visits))
    assert "as 2 subjects" in headline(get(owner, "structure"))
    assert "as 3 parts" in headline(get(owner, "cluster", cluster=2))
    parts = rows(owner, "cluster-parts", cluster=2)
    assert sorted(part["name"] for part in parts) == ["fees", "jobs", "labs"]
    chosen = {"cluster": 2, "part": parts[0]["part"]}
    assert {row["page"] for row in rows(owner, "cluster-pages", **chosen)} == set(parts[0]["pages"])
    assert len(rows(owner, "cluster-visits", **chosen)) == parts[0]["sessions"] == 22
    assert "There is no cluster 4" in get(owner, "cluster", cluster=2, part=4).text


def test_a_page_under_a_tab_marks_it(owner, logged):
    tabs = [page for page in PAGES.values() if page.section == "Structure" and page.tab is not None]
    assert len({page.group or page.title for page in tabs}) <= 5
    assert 'aria-current="page">Subjects</a>' in get(owner, "cluster").text


@pytest.mark.parametrize(("searchers", "named"), [(3, True), (2, False)])
def test_stray_searches_name_no_subject(site, tmp_path, owner, searchers, named):
    search = "https://www.google.com/search?q=tuition"
    found = [line(f"198.19.0.{n + 1}", START, "/study/fees", search) for n in range(searchers)]
    visits = [["/study/fees", "/study/grants"]] * 20 + [["/about/apply", "/about/history"]] * 12
    import_text(site, tmp_path, "".join(found) + log_of(visits))
    assert ("tuition" in headline(get(owner, "structure"))) == named
