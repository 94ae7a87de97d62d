"""What the audit's text and HTML say of its rows and its pools."""

import re

from tests.support.histories import day, forecast, run_audit, season, swapped_from, write_csv

P = (0.5, 0.3, 0.2)


def test_every_rejected_line_has_its_own_cause_and_the_states_add_up(tmp_path):
    files = []
    for year in ("2023", "2024"):
        (tmp_path / year).mkdir()
        rows = [forecast(f"{year}-{n}", "a", P, "home", kickoff=day(1)) for n in range(5)]
        rows += [rows[0], forecast(f"{year}-late", "a", P, "draw", kickoff=day(1), predicted_at=day(3))]
        rows += [forecast(f"{year}-bad-{n}", "a", (n + 2, 0.3, 0.2), "home") for n in range(12)]
        rows += [forecast(f"{year}-half", "a", P, "walkover")]
        files.append(write_csv(tmp_path / year / "E0.csv", rows))

    page = run_audit(*files, "--format", "html").stdout

    def table(title):
        body = page.partition(f'aria-label="{title}"')[2].partition("<tbody>")[2].partition("</tbody>")[0]
        return [re.findall("<td[^>]*>(.*?)</td>", row) for row in body.split("</tr>")[:-1]]

    states = {state: int(n) for state, n, *_ in table("Every row&#39;s state")}
    assert states == {"scored": 10, "pending": 2, "late": 2, "repeated": 2, "rejected": 24, "total": 40}
    causes = {line: why for line, _, _, why in table("Rejected lines")}
    assert list(causes) == [f"{year}/E0.csv:{line}" for year in (2023, 2024) for line in range(9, 22)]
    assert "&#39;13&#39;" in causes["2024/E0.csv:20"] and "walkover" in causes["2024/E0.csv:21"]


def test_the_summary_says_what_is_pooled(tmp_path):
    rows = [row for number in range(9) for row in season(f"m{number}")]
    rows += season("swapped", forecast_on=swapped_from(60))

    text = run_audit(write_csv(tmp_path / "history.csv", rows)).stdout

    assert "pool the rows of all 10 models" in text
    assert re.search(r"Drift, pooled +ok +1 model fails alone", text)


def test_a_comparison_shows_the_fixtures_that_decided_it(tmp_path):
    """On its own rows the narrow model looks worse, as it took only hard matches. On those it wins."""
    rows = [forecast(f"easy{n}", "broad", (0.9, 0.05, 0.05), "home") for n in range(200)]
    for n in range(50):
        rows += [
            forecast(n, "broad", (0.25, 0.5, 0.25), "home"),
            forecast(n, "narrow", (0.5, 0.25, 0.25), "home"),
        ]

    text = run_audit(write_csv(tmp_path / "history.csv", rows), "--compare", "narrow", "broad").stdout

    assert re.search(r"(?s)On the fixtures that they share.*?narrow +50 +0\.6931.*?broad +50 +1\.3863", text)


def test_a_past_episode_is_listed(tmp_path):
    rows = season("mended", 300, lambda day, truth: truth[::-1] if 60 <= day < 120 else truth)

    page = run_audit(write_csv(tmp_path / "history.csv", rows), "--format", "html").stdout

    episodes = page.partition('aria-label="Past drift"')[2].partition("</table>")[0]
    assert re.search(r"2024-0[23]-\d\d.*2024-0[45]-\d\d.*home and away look swapped", episodes)


def test_fixtures_matched_by_their_teams_are_listed(tmp_path):
    teams = {"home_team": "Otters", "away_team": "Herons"}
    tips = write_csv(tmp_path / "tips.csv", [forecast("tip-1", "a", P, kickoff=day(1), **teams)])
    results = write_csv(
        tmp_path / "results.csv", [{"match_id": "77", "kickoff": day(2), "outcome": "home", **teams}]
    )

    page = run_audit(tips, "--results", results, "--format", "html").stdout

    listed = page.partition('aria-label="1 fixture matched by teams"')[2].partition("</table>")[0]
    assert all(words in listed for words in ("Otters v Herons", ">tip-1<", ">77<"))
