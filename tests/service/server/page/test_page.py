"""The page of a real worker, and the HTML audit, in a real browser."""

import re
import signal
import threading
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from playwright.sync_api import expect

from scorer.errors import UnavailableError
from scorer.service.server.access import Access
from scorer.service.server.page import add_routes, routes
from scorer.service.server.settings import ServerSettings
from scorer.streams.vitals import Vitals
from tests.support.browser import PHONE, as_printed, cut_off, models, next_refresh
from tests.support.histories import HOSTILE_NAMES, day, forecast, season, swapped_from
from tests.support.tools import run_async
from tests.support.workers import Fleet

P = (0.5, 0.3, 0.2)
BLIND = (0.6, 0.02, 0.38)
LONG_NAME = "x" * 256


def send(worker, rows):
    assert worker.post("/v1/predictions", rows).status == 200
    if results := {row["match_id"]: row for row in rows if row["outcome"]}:
        assert worker.post("/v1/results", list(results.values())).status == 200


def history():
    rows = season("steady") + season("swapped", forecast_on=swapped_from(60))
    rows += [row for number in range(300) for row in season(f"m{number:03}", days=3)]
    return rows + [row for name in (*HOSTILE_NAMES, LONG_NAME) for row in season(name)[-5:]]


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("page")) as start_worker:
        worker = start_worker()
        send(worker, history())
        send(worker, [forecast("<b>1/2</b>", "steady", P, "home", kickoff=day(99), predicted_at=day(100))])
        worker.post("/v1/predictions", {"match_id": "m1", "model": "steady", "label": "<img src=x>"})
        yield worker


def test_findings_come_first_and_lead_to_the_diagnosis(page, worker):
    page.goto(worker.url)

    expect(page.locator("main section").first).to_contain_text("swapped has drifted")
    page.get_by_role("link", name="Open swapped").first.click()

    expect(page.locator("#findings-list")).to_contain_text(
        re.compile(r"began about 2024-0[23].*points to the model")
    )
    expect(page.get_by_role("img", name="Evidence of drift")).to_be_visible()
    expect(page.get_by_role("table", name="Scores by competition")).to_contain_text("North")
    page.get_by_role("table", name="The worst fixtures").get_by_role("link").first.click()
    expect(page.locator("#predictions")).to_contain_text("swapped")


def test_the_leaderboard_sorts_filters_and_grows(page, worker):
    page.goto(worker.url)
    expect(models(page)).to_have_count(25)

    page.get_by_role("link", name="Drift", exact=True).click()
    expect(models(page).first).to_have_text("swapped")
    page.get_by_label("Filter models").press_sequentially("M0")
    page.get_by_role("link", name="Model", exact=True).click()
    expect(models(page).first).to_have_text("m000")
    page.get_by_role("link", name=re.compile("^Model")).click()
    expect(models(page).first).to_have_text("m099")
    page.get_by_role("link", name="Show all").click()
    expect(models(page)).to_have_count(100)

    page.reload()
    expect(models(page).first).to_have_text("m099")
    expect(page.get_by_label("Filter models")).to_have_value("M0")


def test_the_window_picker_changes_the_figures(page, worker):
    page.goto(f"{worker.url}/model?name=steady")
    expect(page.locator(".figures").first).to_contain_text("on 1,000 fixtures")

    page.get_by_role("link", name="7 days").click()

    expect(page.locator(".figures").first).to_contain_text("on 70 fixtures")


def test_a_look_up_explains_a_match_and_rejects_are_listed(page, worker):
    page.goto(worker.url)
    expect(page.locator("#rejects")).to_contain_text("<img src=x>")

    page.get_by_label("Match id").fill("<b>1/2</b>")
    page.keyboard.press("Enter")

    expect(page.locator("h1")).to_have_text("<b>1/2</b>")
    expect(page.locator("#predictions")).to_contain_text(re.compile("late.*made after kickoff"))


@pytest.mark.parametrize("name", HOSTILE_NAMES)
def test_a_name_stays_text_and_its_link_works(page, worker, name):
    page.goto(f"{worker.url}/?rows=400")

    page.locator("#leaderboard").get_by_role("link", name=name, exact=True).click()

    expect(page.locator("h1")).to_have_text(name)


@pytest.mark.parametrize(
    "path", ["/?rows=400", "/model?name=swapped", f"/model?name={LONG_NAME}", "/match?id=m999"]
)
def test_no_table_is_cut_off_on_a_phone_a_tablet_or_paper(page, worker, path):
    page.goto(worker.url + path)

    as_printed(page)
    assert cut_off(page) == []
    assert page.locator("table:visible").count() == page.locator("table").count() > 0

    page.emulate_media(media="screen")
    page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
    for width in (PHONE["width"], 730, 870, 1110):
        page.set_viewport_size({"width": width, "height": 740})
        assert (width, cut_off(page)) == (width, [])


@pytest.mark.parametrize("arrange", [as_printed, lambda page: page.set_viewport_size(PHONE)])
def test_the_leaderboard_keeps_its_ranks_rows_and_margins(page, worker, arrange):
    arrange(page)

    page.goto(f"{worker.url}/?q=swapped")

    # It is last of the 302 models that have 30 fixtures.
    shown = page.locator("#leaderboard tbody tr").first.inner_text()
    assert re.match(r"302\s+swapped\s+1,000\s.*\+0\.09\d\d ±0\.02\d\d", shown, re.DOTALL)


def test_every_plot_has_named_axes_and_a_key(page, worker):
    page.goto(f"{worker.url}/model?name=swapped")

    plots = {
        plot.locator("h3").inner_text(): (
            plot.locator(".axis").all_text_contents(),
            plot.locator(".legend span").all_text_contents(),
        )
        for plot in page.locator("figure").all()
    }

    assert len(plots) == 5 and all(len(axes) == 2 and all(axes) and key for axes, key in plots.values())
    assert plots["Evidence of drift"][1] == ["Evidence", "Fires at", "Clears under", "Onset"]


def test_a_quick_second_click_on_a_window_wins(page, worker):
    page.goto(f"{worker.url}/model?name=steady&window=all")
    page.route("**/model?*window=7d*", lambda unanswered: None)

    page.get_by_role("link", name="7 days").click()
    page.get_by_role("link", name="All time").click()

    assert page.url.endswith("window=all")
    expect(page.locator(".figures").first).to_contain_text("on 1,000 fixtures")


def test_a_click_is_not_lost_to_an_answer_that_arrives_in_the_middle_of_it(page, worker):
    page.goto(f"{worker.url}/model?name=steady")
    held = []
    page.route("**/model?*window=7d*", lambda route: held.append(route))
    with page.expect_request("**/model?*window=7d*"):
        page.get_by_role("link", name="7 days").click()
    page.get_by_role("link", name="30 days").hover()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 2)

    page.mouse.down()
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.mouse.up()

    expect(page.locator(".figures").first).to_contain_text("on 300 fixtures")


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/model?name=nobody", 404, "No prediction names the model nobody"),
        ("/model", 404, "No such model"),
        ("/match?id=%3Cb%3E", 404, "No event has the match id &lt;b&gt;"),
        ("/?competition=North", 400, "has no parameter &#39;competition&#39;"),
        ("/model?name=steady&q=x", 400, "has no parameter &#39;q&#39;"),
        ("/?window=soon", 400, "is not a window"),
        ("/?sort=%22&order=1&rows=-1&q=%22%3E", 200, 'value="&#34;&gt;"'),
    ],
)
def test_a_wrong_address_is_explained(worker, path, status, words):
    reply = worker.get(path)

    assert (reply.status, words in reply.text) == (status, True)
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_it_updates_by_itself_and_keeps_the_readers_place(page, start_worker):
    worker = start_worker()
    page.goto(worker.url)
    expect(page.locator("main")).to_contain_text("No prediction has arrived yet")
    send(worker, season("steady"))
    next_refresh(page)
    page.get_by_text("Reliability by bin").click()
    page.get_by_label("Filter models").press_sequentially("ste")
    page.locator("#pool").evaluate("section => section.scrollIntoView()")

    send(worker, [forecast(f"new{n}", "steady", BLIND, predicted_at=day(100)) for n in range(100)])
    send(worker, [forecast("one more", "steady", P, "home", kickoff=day(99))])
    next_refresh(page)

    # The window as a whole is still over the floor, but the page shows what the alerts see.
    expect(page.locator("#findings-list")).to_contain_text("steady breaches the draw floor")
    expect(page.locator("#pool")).to_contain_text("1,001")
    assert abs(page.locator("#pool").bounding_box()["y"]) < 2
    expect(page.get_by_role("table", name="Reliability by bin")).to_be_visible()
    expect(page.get_by_label("Filter models")).to_be_focused()
    expect(page.get_by_label("Filter models")).to_have_value("ste")


def test_a_worker_that_hangs_or_dies_is_plain_to_see(page, start_worker):
    worker = start_worker()
    send(worker, season("steady"))
    page.goto(worker.url)
    all_clear, banner = page.get_by_text("nothing needs attention"), page.get_by_role("alert")
    expect(all_clear).to_be_visible()
    page.locator("#pool").evaluate("section => section.scrollIntoView()")

    worker.process.send_signal(signal.SIGSTOP)
    next_refresh(page)
    page.clock.fast_forward(10_000)
    expect(banner).to_contain_text("The worker is not answering. Not updated since")
    worker.process.send_signal(signal.SIGCONT)
    expect(banner).to_be_hidden()

    worker.kill()
    next_refresh(page)
    expect(banner).to_be_in_viewport()
    expect(all_clear).to_be_hidden()
    expect(page).to_have_title(re.compile("^Not updating"))
    expect(page.locator("#pool")).to_contain_text("1,000")

    worker.start().wait_ready()
    next_refresh(page)
    expect(page.get_by_role("status")).to_have_text("Live")
    expect(all_clear).to_be_visible()


def test_a_retired_model_raises_nothing(start_worker):
    worker = start_worker()
    send(worker, season("old", 20, lambda *_: BLIND) + season("steady"))

    text = worker.get("/").text

    assert "retired" in text
    assert "old breaches" not in text


def test_a_handover_gives_a_page_that_is_rendered_off_the_event_loop(monkeypatch):
    threads, render = [], routes.render_html
    monkeypatch.setattr(
        routes, "render_html", lambda *a, **k: threads.append(threading.current_thread()) or render(*a, **k)
    )

    async def unavailable(match_id):
        raise UnavailableError("Shards are being handed over.")

    async def ask():
        app = web.Application()
        add_routes(
            app, SimpleNamespace(windows=("all",), match=unavailable), Access(ServerSettings()), Vitals()
        )
        async with TestClient(TestServer(app)) as client:
            reply = await client.get("/match?id=1")
            return reply.status, await reply.text(), threading.current_thread()

    status, text, loop_thread = run_async(ask())

    assert (status, "Shards are being handed over." in text) == (503, True)
    assert len(threads) == 1 and threads != [loop_thread]
