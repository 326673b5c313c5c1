"""Renews the manual's pictures from a fresh demo: `make screenshots`."""

import sys
import tempfile
from pathlib import Path

from tests.browser import chromium, create_owner, run, serving

IMAGES = Path(__file__).parent / "images"
WINDOW = {"width": 1280, "height": 850}

# picture: (page, a link to follow from it)
SHOTS = {
    "overview": ("overview", None),
    "findings": ("findings", None),
    "sources": ("sources", None),
    "links": ("links", None),
    "errors": ("errors", None),
    "journeys": ("journeys", None),
    "changes": ("changes", None),
    "lectures": ("lectures", None),
    "lecture": ("lectures", "main a[href*='/lecture?']"),
    "posts": ("posts", None),
    "post-groups": ("post-groups", None),
}
AT_WORK = ".job[hx-get], [hx-trigger^=load], .htmx-request, .chart:not(:has(svg))"


def wait_until_drawn(page):
    page.wait_for_load_state()
    page.locator(AT_WORK).first.wait_for(state="detached")
    page.wait_for_load_state("networkidle")


def main():
    with tempfile.TemporaryDirectory() as home:
        if (built := run(home, "demo", "--no-serve")).returncode:
            sys.exit(built.stderr)
        # An impatient page would show an earlier result, under a banner that says so.
        with serving(home, WEBCARES_PAGE_PATIENCE="60") as server, chromium() as browser:
            page = browser.new_page(viewport=WINDOW, color_scheme="light")
            page.set_default_timeout(120_000)
            create_owner(page, server)
            for name, (path, link) in SHOTS.items():
                page.goto(f"{server.url}/s/demo/{path}")
                wait_until_drawn(page)
                if link:
                    page.goto(page.locator(link).first.evaluate("link => link.href"))
                    wait_until_drawn(page)
                page.screenshot(path=IMAGES / f"{name}.png")
                print(IMAGES / f"{name}.png")


if __name__ == "__main__":
    main()
