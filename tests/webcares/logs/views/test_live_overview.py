import html
import re

from playwright.sync_api import expect

from tests.visits import browse, written
from webcares.logs.following import import_new_lines


def poll_of(client, page="overview"):
    return html.unescape(
        re.search(r'"([^"]*/news\?[^"]*)"', client.get(f"/s/example/{page}").text)[1]
    )


def is_renewed(client, poll):
    return client.get(poll).get("HX-Trigger") == "news"


def test_the_overview_shows_appended_lines_without_a_reload(server, tab, tmp_path):
    live = written(tmp_path, browse(0, ["/", "/first"]))
    server.run("follow", "live", live, "--once")
    tab.goto("/s/live/overview")
    expect(tab.locator("#content")).to_contain_text("/first")
    tab.evaluate("window.isSamePage = true")
    with live.open("a") as log:
        log.writelines(browse(60, ["/", "/second"], client="198.18.0.2"))
    server.run("follow", "live", live, "--once")
    expect(tab.locator("#content")).to_contain_text("/second")
    assert tab.evaluate("window.isSamePage")


def test_an_empty_overview_fills_in_with_its_styles(server, tab, tmp_path):
    live = written(tmp_path, [])
    server.run("follow", "live", live, "--once")
    tab.goto("/s/live/overview")
    expect(tab.locator("#content")).to_contain_text("No visits yet")
    written(tmp_path, browse(0, ["/", "/first"]))
    server.run("follow", "live", live, "--once")
    expect(tab.locator("#content")).to_contain_text("/first")
    assert tab.locator("link[href*='css/findings']").count() == 1


def test_an_unreadable_file_renews_the_overview_as_it_comes_and_goes(site, owner, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    written(logs, browse(0, ["/", "/first"]))
    import_new_lines(site, [str(logs)])
    odd = logs / "odd.log"
    for change, is_named in (lambda: odd.write_text("No log\n"), True), (odd.unlink, False):
        poll = poll_of(owner)
        assert not is_renewed(owner, poll)
        change()
        import_new_lines(site, [str(logs)])
        assert is_renewed(owner, poll)
        assert ("odd.log" in owner.get("/s/example/overview").text) == is_named


def test_days_without_visits_fill_in_too(site, owner, tmp_path):
    live = written(tmp_path, browse(0, ["/", "/first"]))
    import_new_lines(site, [str(live)])
    poll = poll_of(owner, "overview?from=2026-03-03")
    written(tmp_path, browse(0, ["/", "/first"]) + browse(86_400, ["/", "/second"]))
    import_new_lines(site, [str(live)])
    assert is_renewed(owner, poll)
