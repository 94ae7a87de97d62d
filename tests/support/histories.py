"""Histories with known answers, and the audit run on them as a user runs it."""

import csv
import json
import random
from datetime import date, timedelta

import polars as pl
from click.testing import CliRunner

from scorer.scoring.book import Book
from scorer.scoring.events.schema import places
from scorer.scoring.events.validate import validate
from scorer.service.cli.audit import audit
from scorer.service.findings import judged_report, report_part

OUTCOMES = ("home", "draw", "away")
HOSTILE_NAMES = [
    "<script>alert(1)</script>",
    'a"b\\',
    "=1+1",
    "Ünï/v2",
    "[bold]x[/bold] :smile:",
    "a&b=c#d {{7*7}}",
]

# Rows by label, then by outcome: home, draw, away, none. The margins are those of a published audit.
DRAW_BLIND = {
    "home": (11_382, 4_200, 3_096, 141),
    "away": (2_145, 2_376, 5_502, 62),
    "draw": (148, 78, 129, 5),
    "home/draw": (1_772, 1_500, 2_614, 42),
    "away/draw": (4_998, 3_023, 2_897, 79),
}


def draw_blind_rows(models=None):
    """Each row is a match of its own. With `models`, they take turns, and about 2.8 rows share a match."""
    chance, rows = random.Random(1), []
    for column, outcome in enumerate((*OUTCOMES, None)):
        labels = [label for label, counts in DRAW_BLIND.items() for _ in range(counts[column])]
        chance.shuffle(labels)
        for number, label in enumerate(labels):
            rows.append(
                {
                    "match_id": f"{outcome}-{int(number / 2.8) if models else number}",
                    "model": f"model-{len(rows) % models}" if models else "platform",
                    "prediction_direction": label,
                    "confidence": chance.randint(3, 9),
                    "actual_result": outcome,
                    "settled": True,
                    "hit": outcome and outcome in label,
                }
            )
    return rows


def forecast(match_id, model, probabilities, outcome=None, **more):
    stated = dict(zip(("p_home", "p_draw", "p_away"), probabilities, strict=True))
    return {"match_id": str(match_id), "model": model, **stated, "outcome": outcome, **more}


def odds(probabilities):
    return {f"odds_{name}": 1 / p for name, p in zip(OUTCOMES, probabilities, strict=True)}


def day(number):
    return (date(2024, 1, 1) + timedelta(days=number)).isoformat()


def season(model, days=100, forecast_on=lambda day, truth: truth, reported_on=lambda day, outcome: outcome):
    """Ten matches a day with honest odds. Every call draws the same matches and true outcomes."""
    chance, rows = random.Random(2), []
    for number in range(10 * days):
        home, when = chance.uniform(0.15, 0.65), number // 10
        truth = (home, 0.26, 0.74 - home)
        outcome = reported_on(when, chance.choices(OUTCOMES, truth)[0])
        more = {"kickoff": day(when), "competition": ("North", "South")[number % 2], **odds(truth)}
        rows.append(forecast(f"m{number}", model, forecast_on(when, truth), outcome, **more))
    return rows


def swapped_from(first_day):
    return lambda day, truth: truth[::-1] if day >= first_day else truth


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def book_of(rows, book=None):
    frame = pl.DataFrame(rows, infer_schema_length=None)
    raw, book = frame.hstack(places(frame.height, None)), book or Book()
    book.add("prediction", validate("prediction", raw, 2**42).events)
    book.add("result", validate("result", raw.filter(pl.col("outcome").is_not_null()), 2**42).events)
    return book


def run_audit(*arguments):
    """In this process, which is quicker. A ScorerError is raised as it is."""
    return CliRunner().invoke(audit, [*map(str, arguments)], catch_exceptions=False)


def audit_json(*arguments):
    return json.loads(run_audit(*arguments, "--format", "json").stdout)


def judged(*books, window="all", **options):
    """The report with its findings, as a worker merges it from its replicas."""
    return judged_report([report_part(book, window) for book in books], books[0].rules, **options)


def coded(document, code):
    return [each for each in document["findings"] if each["code"] == code]


def faults(document):
    """The codes of the findings that deny an all-clear."""
    return {each["code"] for each in document["findings"] if each["severity"] != "info"}


def texts(document, code):
    return [each["text"] for each in coded(document, code)]
