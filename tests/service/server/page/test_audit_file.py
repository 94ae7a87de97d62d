"""The HTML audit in a real browser: as a file, on paper and inside a notebook."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from scorer.service.audit.render import notebook_html
from tests.support.browser import PHONE, as_printed, cut_off, models
from tests.support.histories import (
    HOSTILE_NAMES,
    audit_json,
    forecast,
    run_audit,
    season,
    swapped_from,
    write_csv,
)
from tests.support.tools import require

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    rows = season("steady") + season("swapped", forecast_on=swapped_from(60))
    rows += [row for number in range(300) for row in season(f"m{number:03}", days=4)]
    rows += [row for name in (*HOSTILE_NAMES, "x" * 256) for row in season(name)[-5:]]
    rows += [forecast(f"bad{number}", "steady", (number + 2, 0.3, 0.2)) for number in range(60)]
    run_audit(write_csv(folder / "history.csv", rows), "-o", folder / "audit.html")
    return folder / "audit.html"


def test_it_stands_alone_and_fits_a_phone_in_light_and_dark(page, report):
    page.set_viewport_size(PHONE)

    page.goto(report.as_uri())

    for scheme, background in (("light", "rgb(247, 247, 244)"), ("dark", "rgb(17, 20, 24)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)
    expect(page.locator("svg.chart:visible")).to_have_count(5)
    assert set(HOSTILE_NAMES) < set(models(page).all_text_contents())
    assert cut_off(page) == []


def test_one_model_of_300_can_be_found_and_has_its_own_calibration(page, report):
    page.goto(report.as_uri())

    page.get_by_role("button", name="Drift").click()
    expect(models(page).first).to_have_text("swapped")
    page.get_by_label("Filter models").fill("M21")
    expect(models(page)).to_have_count(10)
    page.get_by_role("button", name="Model").click()
    page.get_by_role("button", name="Model").click()
    expect(models(page).first).to_have_text("m219")
    models(page).first.click()

    expect(page.locator("h1:visible")).to_have_text("m219")
    expect(page.locator(".figures:visible").first).to_contain_text("on 40 fixtures")
    expect(page.locator("svg.chart:visible")).to_have_count(3)
    page.get_by_role("link", name="All models").click()
    expect(models(page)).to_have_count(10)
    page.get_by_label("Filter models").fill("nobody")
    expect(page.get_by_text("No model has that in its name")).to_be_visible()
    assert report.stat().st_size < 5_000_000


def test_on_paper_no_table_is_clipped_or_left_closed(page, report, tmp_path):
    page.goto(report.as_uri())

    page.pdf(path=tmp_path / "audit.pdf", format="A4")

    command = [require("pdftotext"), "-layout", tmp_path / "audit.pdf", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert re.search(r"302 +swapped +1,000 .*\+0\.09\d\d ±0\.02\d\d +ok +firing", text)
    assert len(set(re.findall(r"^\s*\d+ +(m\d{3}) ", text, re.MULTILINE))) == 300
    assert len(re.findall(r"history\.csv:\d+ +bad\d+", text)) == 60
    as_printed(page)
    assert cut_off(page) == []


def test_in_a_notebook_it_keeps_its_styles_to_itself_and_its_links_work(page, tmp_path):
    document = audit_json(write_csv(tmp_path / "history.csv", season("a", 5) + season("b", 5)))
    (tmp_path / "notebook.html").write_text(f"<h1>Notes</h1>{notebook_html(document)}", encoding="utf-8")
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frame_locator("iframe")

    frame.locator("#leaderboard").get_by_role("link", name="b", exact=True).click()

    expect(frame.locator("h1:visible")).to_have_text("b")
    expect(page.locator("body")).to_have_css("background-color", "rgba(0, 0, 0, 0)")
