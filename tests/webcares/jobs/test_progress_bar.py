import pytest

from tests.browser import serving
from tests.sample_logs import WORKED, log_of


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "home", WEBCARES_PAGE_PATIENCE="0") as started:
        yield started


def test_a_job_that_ends_shows_its_page_but_undoes_no_click(server, tab, tmp_path):
    from playwright.sync_api import expect

    log = tmp_path / "access.log"
    log.write_text(log_of(WORKED))
    server.run("import", "example", log, "--url", "https://example.org")
    tab.goto("/s/example/patterns?kind=trees")
    expect(tab.locator("h2")).to_contain_text("trees, anywhere")

    # The next page is held back until a progress bar has been told that its job is done.
    held = []
    tab.route("**/habits", lambda route: held.append(route))
    tab.route("**/done", lambda route: route.fulfill(headers={"HX-Refresh": "true"}))
    with tab.expect_response("**/done"):
        tab.evaluate("() => { location.assign('habits'); htmx.ajax('GET', 'done') }")
    held[0].continue_()
    tab.wait_for_url("**/habits", timeout=20_000)

    # A download that had to wait leaves no progress bar behind.
    with tab.expect_download():
        tab.evaluate("location.assign('report-file')")
    expect(tab.locator("main")).to_contain_text("The file is ready", timeout=5000)
    expect(tab.locator("progress")).to_have_count(0)
