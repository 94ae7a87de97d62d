"""The page as it is deployed: on replicas, behind a proxy's prefix, and with a token."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from tests.support.browser import models, next_refresh, watched_page
from tests.support.deployment import wait_serving
from tests.support.histories import day, forecast, season, swapped_from
from tests.support.tools import wait_until
from tests.support.workers import request

PREFIX = "/teams/scorer/"
WRITER = {"Authorization": "Bearer the-write-token"}


@contextmanager
def proxy(worker):
    """Serve the worker under PREFIX, and nothing outside it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(PREFIX):
                return self.send_error(404)
            passed = {name: self.headers[name] for name in ("Authorization",) if name in self.headers}
            try:
                reply = request(
                    f"{worker.url}/{self.path.removeprefix(PREFIX)}",
                    headers=passed | {"X-Forwarded-For": "127.0.0.1"},
                )
            except OSError:
                return self.send_error(502)
            self.send_response_only(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        finally:
            server.shutdown()


def send(worker, rows, headers=None):
    worker.post("/v1/predictions", rows, headers)
    worker.post(
        "/v1/results", list({row["match_id"]: row for row in rows if row["outcome"]}.values()), headers
    )


def test_either_replica_shows_every_model_behind_a_prefix(page, deployment, start_worker):
    workers = [start_worker("--session-timeout", 6, env=deployment.env, wait=False) for _ in range(2)]
    wait_until(lambda: all(wait_serving(workers).values()))
    names = [f"model-{number}" for number in range(8)]
    send(workers[0], [row for name in names for row in season(name, days=5)])
    for worker in workers:
        wait_until(lambda worker=worker: worker.report()["accounting"]["scored"] == 400)
    served = [
        {each.labels["model"] for each in w.metrics().select("scorer_settled_predictions")} for w in workers
    ]
    elsewhere = min(served[1] - served[0])

    with proxy(workers[0]) as url:
        page.goto(url)
        assert sorted(models(page).all_text_contents()) == names
        page.get_by_role("link", name="7 days").click()
        expect(page.locator("#title")).to_contain_text("7 days ·")
        page.locator("#leaderboard").get_by_role("link", name=elsewhere).click()
        expect(page.locator("h1")).to_have_text(elsewhere)
        page.get_by_label("Match id").fill("m7")
        page.keyboard.press("Enter")
        expect(page.locator("#predictions tbody tr")).to_have_count(8)
        page.get_by_role("link", name="Settlement scorer").click()
        assert page.url == url

        workers[1].kill()
        next_refresh(page)
        expect(page.get_by_role("alert")).to_contain_text("Not updated since")
        expect(models(page)).to_have_count(8)

        wait_until(lambda: workers[0].report()["accounting"]["scored"] == 400)
        wait_until(lambda: next_refresh(page) or page.get_by_role("alert").is_hidden(), pause=1)
        expect(models(page)).to_have_count(8)


def test_single_events_are_shown_only_after_a_login(browser, start_worker):
    worker = start_worker(env={"SCORER_TOKEN": "the-write-token", "SCORER_READ_TOKEN": "the-read-token"})
    rows = [
        row | {"match_id": f"secret-{row['match_id']}"} for row in season("a", forecast_on=swapped_from(60))
    ]
    rows += [row | {"model": "a", "predicted_at": day(200)} for row in rows[:200]]
    rows += [forecast("secret-reject", "a", ("secret-value", 0.3, 0.2))]
    send(worker, rows, WRITER)
    retraction = {"match_id": "secret-m999", "reason": "secret-reason"}
    assert worker.post("/v1/retractions", retraction, WRITER).status in (200, 201)

    for path in ("/", "/?rows=1000&window=7d", "/model?name=a"):
        reply = worker.get(path)
        assert (path, reply.status, "secret" in reply.text) == (path, 200, False)
    denied = worker.get("/match?id=secret-m1")
    assert (denied.status, denied.headers["WWW-Authenticate"].split()[0]) == (401, "Basic")

    login = {"username": "anyone", "password": "the-read-token"}
    with proxy(worker) as url, watched_page(browser, http_credentials=login) as page:
        page.goto(f"{url}model?name=a")
        page.get_by_role("link", name="Log in").first.click()

        expect(page.get_by_role("table", name="The worst fixtures")).to_contain_text("secret-m")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download fix.json").click()
        assert '"advice"' in download.value.path().read_text(encoding="utf-8")
        page.get_by_role("link", name="Settlement scorer").click()
        with page.expect_response(url) as refreshed:
            next_refresh(page)
        assert "secret-value" in refreshed.value.text()
        expect(page.locator("#actions")).to_contain_text("secret-reason")
