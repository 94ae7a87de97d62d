"""Whatever a feed has sent, every view of it and every format of its audit can be read."""

import re
from urllib.parse import urlencode

import pytest

from tests.support.histories import audit_json, run_audit
from tests.support.messy import Feed

UNWRITTEN = re.compile(r"\b(None|nan|NaN|inf)\b")
# A reject quotes what was sent, and that may well be NaN.
REJECTS = re.compile(r'(?s)<section id="rejects">.*?</section>|<table aria-label="Rejected">.*?</table>')


@pytest.mark.parametrize(("seed", "matches"), [(1, 3), (2, 300)])
def test_every_view_and_format_renders(start_worker, tmp_path, seed, matches):
    worker, records = start_worker(), Feed(seed).take(matches)
    for kind in ("prediction", "result"):
        worker.post(
            f"/v1/{kind}s", b"\n".join(each.value for each in records if each.kind == kind and each.value)
        )
    export = tmp_path / "export.jsonl"
    export.write_bytes(worker.get("/v1/export").body)
    match_ids = sorted(set(re.findall(r'"match_id":"(.*?)"', export.read_text(encoding="utf-8"))))
    models = list(worker.report()["models"])
    assert models and match_ids
    compared = ["--compare", models[0], models[-1]] if len(models) > 1 else []

    paths = [f"/match?{urlencode({'id': match_id})}" for match_id in match_ids[:40]]
    for window in ("7d", "last500", "all"):
        paths += [
            f"/?window={window}&sort={key}" for key in ("rank", "gap", "draw_floor", "drift", "accuracy")
        ]
        paths += [f"/model?{urlencode({'name': name, 'window': window})}" for name in models]
        for form in ("text", "html"):
            output = run_audit(export, "--window", window, "--format", form, *compared).stdout
            assert not UNWRITTEN.search(output)
        document = audit_json(export, "--window", window)
        for kind, scores in document["audit"]["scores"]["kinds"].items():
            served = worker.report(window)["overall"]["kinds"][kind]
            assert scores["model"]["brier"] == pytest.approx(served["brier"])
            assert scores.get("market", {}).get("log_loss") == pytest.approx(served["market"]["log_loss"])
    for path in paths:
        reply = worker.get(path)
        outside_rejects = REJECTS.sub("", reply.text)
        assert (path, reply.status, UNWRITTEN.findall(outside_rejects)) == (path, 200, [])
