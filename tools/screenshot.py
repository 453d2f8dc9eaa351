"""Take the README's picture of the report. Needs Chromium on the PATH.

python tools/screenshot.py
"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import vecsim

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"

# Less of the page, so that one picture shows each kind of thing on it.
TRIM = """
.figures, .grid ~ .grid, .grid figure:is(:nth-child(2), :nth-child(4)), .note, footer, #misses,
#tasks .controls, #load, main > :last-child { display: none; }
"""


def main() -> None:
    result = vecsim.run("highway")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 600})
        page.goto(vecsim.write_report(result).as_uri())
        page.wait_for_selector("body[data-ready]")
        page.locator("#task-list tbody tr").first.click()
        page.add_style_tag(content=TRIM)
        page.locator("#time").fill("27.5")
        page.screenshot(path=PICTURE, full_page=True)


if __name__ == "__main__":
    main()
