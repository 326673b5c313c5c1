"""What a browser really shows of names, dates and tables."""

import re

from playwright.sync_api import expect

from tests.visits import browse, written

ARTICLES = [f"/?id={number}&option=com_content&view=article&year=2026" for number in (49, 50)]
IS_CUT_OFF = "table => table.offsetWidth > table.parentElement.clientWidth"


def fill(server, tmp_path):
    days = [browse(n * 86_400, ["/", *ARTICLES], client=f"198.18.0.{n + 1}") for n in range(12)]
    log = written(tmp_path, [line for day in days for line in day], "example_shop-2026.log")
    server.run("import", "shop", log)


def test_pages_that_differ_early_in_their_query_look_different(server, tab, tmp_path):
    fill(server, tmp_path)
    tab.goto("/s/shop/overview")
    names = tab.locator("[data-table=top-pages] .page[title*=article]")
    expect(names).to_have_count(2)
    for name in names.all():
        head = name.locator("span")
        assert head.inner_text().startswith(("/?id=49", "/?id=50"))
        assert abs(head.bounding_box()["x"] - name.bounding_box()["x"]) < 1
        assert head.evaluate("head => getComputedStyle(head).direction") == "ltr"
    tab.goto("/s/shop/journeys?page=/")
    for label in "/?id=49&opti…", "/?id=50&opti…":
        expect(tab.locator("main svg text", has_text=label)).to_have_count(1)


def test_a_chart_writes_days_as_the_text_does(server, tab, tmp_path):
    fill(server, tmp_path)
    tab.goto("/s/shop/overview")
    expect(tab.locator(".xtick").nth(1)).to_have_text(re.compile(r"^\d+ Mar$"))


def test_every_column_of_the_imports_fits_a_laptop(server, tab, tmp_path):
    fill(server, tmp_path)
    tab.goto("/s/shop/logs")
    assert not tab.locator("[data-table=imports] table").evaluate(IS_CUT_OFF)
