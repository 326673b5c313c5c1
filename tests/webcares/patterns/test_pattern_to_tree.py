import re

from tests.sample_logs import WORKED, log_of


def test_from_a_pattern_to_the_tree_of_a_session(server, tab, tmp_path):
    from playwright.sync_api import expect

    log = tmp_path / "access.log"
    log.write_text(log_of(WORKED))
    server.run("import", "example", log, "--url", "https://example.org")
    tab.goto("/s/example/patterns")
    tab.get_by_text("With a fork", exact=True).click()
    expect(tab.locator("h2")).to_contain_text("trees, anywhere")
    tab.get_by_text("More options").click()
    tab.get_by_role("slider").fill("-0.325")
    expect(tab).to_have_url(re.compile("min_support=47"))
    expect(tab.locator("tbody .tree")).to_have_text("/a/b/c")

    tab.get_by_role("link", name="2", exact=True).last.click()
    tab.get_by_text("4 ★").click()
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_text("The pattern is saved.")).to_be_visible()
    tab.locator("[data-table=visits] .time-cell a").last.click()
    tree = tab.get_by_role("group", name="The visit's tree")
    expect(tree.locator(".chip")).to_have_text(["/a", "/b", "/d", "/c"])
    expect(tree.locator("li li li .chip")).to_have_text(["/d"])

    tree.get_by_role("link", name="/d").click()
    expect(tab.locator(".sankey .here-stop .name")).to_have_text("/d")
    tab.get_by_role("link", name="Funnels").click()
    tab.get_by_placeholder("add a step").last.fill("f")
    expect(tab.locator("#suggestions option")).to_have_attribute("value", "/f")
    expect(tab.get_by_placeholder("add a step")).to_have_count(5)
    tab.keyboard.press("Enter")
    expect(tab.locator(".funnel-bar")).to_have_count(4)
