"""A real browser, and what a reader would find wrong with a layout."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.tools import require

PHONE = {"width": 360, "height": 740}
A4 = {"width": 703, "height": 1017}  # Inside the style sheet's margins.
_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
_CUT_OFF = """() => {
  const shown = (part) => part.checkVisibility();
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page"] : [];
  for (const table of [...document.querySelectorAll("table")].filter(shown)) {
    const frame = table.parentElement;
    const cells = [...table.querySelectorAll("tbody td:not(.drawing), tbody small")];
    const clipped = frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight + 1;
    const spills = (cell) => cell.scrollWidth > cell.clientWidth + 1;
    if (clipped || !cells.every(shown) || cells.some(spills)) faults.push(table.ariaLabel);
  }
  return faults;
}"""

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    program = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@contextmanager
def watched_page(browser, **options):
    """Fail on a script error, a breach of the content security policy or a second resource."""
    page, faults = browser.new_page(**options), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda sent: sent.resource_type not in ("document", "fetch") and faults.append(sent.url)
    )
    page.clock.install()
    yield page
    page.close()
    assert not faults


def cut_off(page):
    """Name each table that is clipped or hides a cell, and the page if it scrolls sideways."""
    return page.evaluate(_CUT_OFF)


def as_printed(page):
    page.set_viewport_size(A4)
    page.emulate_media(media="print")


def next_refresh(page):
    page.clock.fast_forward(5000)


def models(page):
    return page.locator("#leaderboard tbody tr:visible td:nth-child(2) a")
