import csv
import html
import io
import json
import re

import networkx as nx
import pytest
from django.urls import reverse

from tests.pages import rows
from tests.sample_logs import import_text, log_of
from tests.sample_site import crawl_of
from webcares.web.routes import PAGES, TABLES

VISITS = [
    *[["/", "/study/fees", "/study/grants", "/about/apply"]] * 6,
    *[["/study/grants", "/about/apply", "/study/fees"]] * 3,
    *[["/about/labs", "/about/staff", "/about/papers"]] * 6,
    ["/", "/about/labs"],
]
LINKS = {
    "/": ["/study/fees", "/about/labs"],
    "/study/fees": ["/study/grants", "/about/history"],
    "/study/grants": ["/about/apply"],
    "/about/apply": ["/study/fees"],
    "/about/labs": ["/about/staff"],
    "/about/staff": ["/about/papers"],
    "/about/papers": [],
    "/about/history": [],
}


@pytest.fixture
def logged(site, tmp_path):
    import_text(site, tmp_path, log_of(VISITS))


@pytest.fixture
def crawled(site, tmp_path, logged):
    def text(page):
        subject = "laboratory" if page[7:] in ("labs", "staff", "papers") else "tuition"
        links = "".join(f"<a href='{target}'>more</a> " for target in LINKS[page])
        return f"<title>On {page[7:]}</title><main><p>{subject} {subject} {links}</p></main>"

    crawl_of(site, tmp_path, {page: text(page) for page in LINKS})


@pytest.fixture
def bare(site, tmp_path):
    import_text(site, tmp_path, re.sub(r' "[^"]*" "[^"]*"$', "", log_of(VISITS), flags=re.M))


def url(route, **options):
    return reverse(route, args=["example"], query=options)


def figures(response):
    found = re.findall(r'data-figure="([^"]*)"', response.content.decode())
    return [json.loads(html.unescape(figure)) for figure in found]


def after_fees(client):
    found = rows(client, "around", centre="/study/fees", side="after")
    return {row["page"]: (row["relation"], row["followed"], row["sessions"]) for row in found}


def test_a_crawl_tells_the_three_relations_apart(owner, crawled):
    assert after_fees(owner) == {
        "/study/grants": ("used", 6, 6),
        "/about/apply": ("unlinked", 0, 6),
        "/about/history": ("unused", 0, 0),
    }
    wing = figures(owner.get(url("around", centre="https://example.org/study/fees")))[1]
    assert len(set(wing["data"][0]["marker"]["symbol"])) == 3
    assert len({shape["line"]["dash"] for shape in wing["layout"]["shapes"]}) == 3


def test_referrers_stand_in_for_links(owner, logged):
    assert after_fees(owner) == {
        "/study/grants": ("used", 6, 6),
        "/about/apply": ("unlinked", 0, 6),
    }
    assert "no link seen" in owner.get(url("around", centre="/study/fees")).text


def test_with_neither_nothing_is_called_linked(owner, bare):
    expected = {"/study/grants": ("direct", 6, 6), "/about/apply": ("indirect", 0, 6)}
    assert after_fees(owner) == expected
    assert "pagerank" not in rows(owner, "importance")[0]
    assert "joint unlinked" not in owner.get(url("patterns", kind="sequences", mode="all")).text


def test_clusters_are_named_by_terms_and_laid_against_sections(owner, crawled):
    study, labs = rows(owner, "clusters")
    assert set(study["pages"]) == {"/", "/study/fees", "/study/grants", "/about/apply"}
    assert (study["sessions"], labs["sessions"], labs["agreement"]) == (10, 7, 1)
    assert "laboratory" in labs["name"]
    strays = [(row["page"], row["used_with"]) for row in rows(owner, "stray-pages")]
    assert strays == [("/about/apply", "/study")]


def test_numbers_lead_to_their_visits(owner, crawled):
    assert len(rows(owner, "cluster-visits", cluster=2)) == 7
    assert len(rows(owner, "step-visits", source="/study/grants", target="/about/apply")) == 9
    assert rows(owner, "step-visits", source="/nowhere", target="/") == []


def test_a_chosen_number_of_clusters_holds_across_links(owner, crawled):
    treemap = figures(owner.get(url("structure", clusters=3)))[0]["data"][0]
    links = {link for link in treemap["links"] if "/cluster?" in link}
    assert [owner.get(link).status_code for link in links] == [200] * 3
    assert "There is no cluster 3" in owner.get(url("cluster", cluster=3)).text


def test_ranks_stand_beside_visits(owner, crawled):
    found = {row["page"]: row for row in rows(owner, "importance")}
    assert sum(row["pagerank"] for row in found.values()) == pytest.approx(1)
    assert (found["/study/grants"]["concept_weight"], found["/"]["share"]) == (25, 7 / 16)
    assert "/about/history" in [row["page"] for row in rows(owner, "overlinked-pages")]


def test_pairs_cliques_and_quality(owner, crawled):
    unlinked = rows(owner, "pairs", holding="/about/papers", relation="unlinked")
    assert [(row["trigger"], row["sessions"]) for row in unlinked] == [("/about/labs", 6)]
    found = rows(owner, "cliques", min_weight=0.1)
    assert [row["size"] for row in found] == [4, 3]
    quality = {(row["method"], row["measure"]): row for row in rows(owner, "cluster-quality")}
    assert len(quality) == 10
    assert quality["Ncut", "hr"]["semantic_dependence"] == 3 / 4


def test_patterns_mark_their_steps_without_a_link(owner, crawled):
    def marks(kind, *pages, **options):
        page = owner.get(url("pattern", kind=kind, pages=pages, **options))
        return page.text.count('class="joint unlinked"')

    assert marks("sequences", "/", "/study/fees", "/about/apply") == 1
    assert marks("paths", "/", "/study/fees", "/study/grants") == 0
    assert marks("trees", "/", "/study/fees", "/study/grants", depths=[0, 1, 1]) == 1
    assert marks("sets", "/study/fees", "/about/apply") == 0


def test_exports_hold_the_same_graph(owner, crawled):
    graph = nx.read_graphml(io.BytesIO(owner.get(url("graphml")).getvalue()))
    assert set(graph) == set(LINKS)
    assert graph.nodes["/about/labs"]["cluster"] == 2
    assert graph.edges["/study/fees", "/about/history"]["relation"] == "unused"
    text = owner.get(url("table:graph-edges", export="csv")).content.decode("utf-8-sig")
    edges = {(row["source"], row["target"]) for row in csv.DictReader(io.StringIO(text))}
    assert edges == set(graph.edges)


def everything():
    ours = "webcares.clusters."
    pages = [name for name, one in PAGES.items() if one.function.__module__.startswith(ours)]
    tables = [name for name, one in TABLES.items() if one.function.__module__.startswith(ours)]
    return pages + [f"table:{name}" for name in tables if name != "step-visits"]


@pytest.mark.parametrize("evidence", ["crawled", "logged", "bare"])
def test_every_page_and_table_answers(owner, evidence, request):
    request.getfixturevalue(evidence)
    assert owner.get(url("structure")).status_code == 200
    answers = {route: owner.get(url(route)).status_code for route in everything()}
    assert set(answers.values()) == {200}, answers


@pytest.mark.parametrize("visits", [[], [["/"], ["/a"]]])
def test_sites_without_pairs_get_pages_too(owner, site, tmp_path, visits):
    if visits:
        import_text(site, tmp_path, log_of(visits))
        assert "No pages are used together" in owner.get(url("structure")).text
    for route in everything():
        assert owner.get(url(route)).status_code in (200, 400), route


def test_markup_in_titles_stays_text(owner, site, tmp_path, logged):
    title = "<title>&lt;i&gt;x&lt;/i&gt;</title><a href='/study/fees'>a</a><a href='/'>b</a>"
    crawl_of(site, tmp_path, dict.fromkeys(["/"], title) | {"/study/fees": "<a href='/'>b</a>"})
    for route in ("cluster", "structure", "links", "around", "importance", "pairs", "cliques"):
        response = owner.get(url(route))
        assert "<i>" not in response.text + json.dumps(figures(response))


@pytest.mark.parametrize(
    ("route", "options", "message"),
    [
        ("around", {"centre": "/nowhere"}, "No page named"),
        ("structure", {"clusters": 50}, "Too many clusters"),
        ("structure", {"min_share": "5"}, "at most 100%."),
    ],
)
def test_bad_options_are_explained(owner, logged, route, options, message):
    response = owner.get(url(route, **options))
    assert (response.status_code, message in response.text) == (400, True)


def test_the_dots_of_the_matrix_come_by_row_and_then_the_largest_first(owner, site, tmp_path):
    visit = [f"/{section}/{n}" for size, section in enumerate("abcdef", 1) for n in range(size)]
    import_text(site, tmp_path, log_of([visit] * 5))
    dots = figures(owner.get(url("structure", clusters=1)))[-1]["data"][0]
    assert dots["text"] == [6, 5, 4, 3, 2, 1]


def test_a_page_that_is_as_common_before_as_after_has_its_sides_in_order(owner, site, tmp_path):
    others = [f"/p{n}" for n in range(8)]
    visits = [visit for page in others for visit in ([page, "/hub"], ["/hub", page])]
    import_text(site, tmp_path, log_of(visits * 3))
    found = [(row["page"], row["side"]) for row in rows(owner, "around", centre="/hub")]
    assert found == [(page, side) for page in others for side in ("after", "before")]
