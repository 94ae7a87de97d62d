"""The alarms of the independent recount: plain Python, written from the manual, one row and one day at a time."""

import math
from collections import defaultdict
from datetime import date, timedelta
from functools import cache

from tests.support.verdicts import DAY, OUTCOMES

FLOOR_STATES = ("too_few", "ok", "below", "breached")
DRAW = frozenset([1])
NO_DRIFT = dict.fromkeys(
    ("cause", "onset", "fired", "until", "size", "n", "forecast", "observed", "market_missed")
)


class Alarms:
    """A `model` of None stands for the pool of the active ones."""

    def __init__(self, recount):
        self.recount = recount
        self.drift, self.latest_floor = cache(self.drift), cache(self.latest_floor)
        finished = [match for match in recount.matches.values() if match.outcome is not None]
        dated = [match.time for match in finished if match.kickoff or match.reported_at is not None]
        undated = {m.time // DAY * DAY for m in finished if not m.kickoff and m.reported_at is None}
        self.present = max(sorted([*times, *[-math.inf] * 10])[-10] for times in (dated, undated))
        self.last = {
            model: max(max(row.made, row.time) if row.state == "scored" else row.made for row in rows)
            for model, rows in grouped(recount.rows, lambda row: row.model).items()
        }
        self.active = {model for model, last in self.last.items() if last >= self.present - 30 * DAY}
        self.warnings = early_warnings(recount.current)

    def card(self, model, window_rows):
        """`window_rows` are those of all models, and in the window `all` include the pending ones."""
        rows = [row for row in self.own(model, window_rows) if row.watched]
        split = {name: self.sample(own) for name, own in by_competition(model, rows).items()}
        return {
            "active": model is None or model in self.active,
            "draw_floor": worst_floor(self.sample(rows), split) | {"latest": self.latest_floor(model)},
            "drift": self.drift(model),
            "early_warning": self.warnings.get(model, {"firing": None}),
        }

    def own(self, model, rows):
        return [row for row in rows if row.model == model or (model is None and row.model in self.active)]

    def has_left(self, model, last_time):
        return last_time < min(self.last[model], self.present) - 180 * DAY

    def sample(self, rows):
        recount, tests = self.recount, []
        for kind, own in grouped(rows, lambda row: row.kind).items():
            emission = mean(row.p[1] if kind == "probability" else row.label == DRAW for row in own)
            base = mean(
                (recount.drawn[r.competition] + 200 * recount.draw_rate)
                / (recount.played[r.competition] + 200)
                for r in own
            )
            floor = recount.ratios[kind] * base if recount.fixed_floor is None else recount.fixed_floor
            n = len({row.match_id for row in own})
            severity = 0 if n < 100 else 1 + (emission < floor) + (wilson_upper(emission, n) < floor)
            tests.append((severity, len(own), kind == "probability", n, emission, floor))
        severity, _, _, n, emission, floor = max(tests, default=(0, 0, 0, 0, None, None))
        figures = {"n": n, "emission": emission, "floor": floor, "state": FLOOR_STATES[severity]}
        return figures | {"label_ratio": mean(row.label == DRAW for row in rows)}

    def latest_sample(self, rows):
        fixtures = grouped(rows, lambda row: row.match_id)
        ids = sorted(fixtures, key=lambda id: (max(row.recency for row in fixtures[id]), id))
        long, short = (self.sample([row for id in ids[-n:] for row in fixtures[id]]) for n in (500, 100))
        return short if short["state"] == "breached" != long["state"] else long

    def latest_floor(self, model):
        rows = [row for row in self.own(model, self.recount.current) if row.watched]
        split = {
            name: self.latest_sample(own)
            for name, own in by_competition(model, rows).items()
            if not self.has_left(model, max(row.made for row in own))
        }
        return worst_floor(self.latest_sample(rows), split)

    def drift(self, model):
        scored = sorted(self.own(model, self.recount.scored), key=lambda row: (row.time, row.match_id))
        evidence, spells = {}, []
        for name, own in {None: scored, **by_competition(model, scored)}.items():
            evidence[name], found = detect(own, None if model is None else 1000)
            left = name is not None and self.has_left(model, own[-1].time)
            spells += [s | {"competition": name, "firing": not s["cleared"] and not left} for s in found]
        spells.sort(key=lambda spell: (-round(spell["strength"], 6), spell["competition"] or ""))
        firing = [spell for spell in spells if spell["firing"]]
        speaker = firing[0]["competition"] if firing else None
        return {
            "firing": None if evidence[None] is None else bool(firing),
            "evidence": evidence[speaker],
            **(firing[0]["figures"] if firing else NO_DRIFT),
            "competition": speaker,
            "competitions": {s["competition"]: s["figures"] for s in firing if s["competition"]},
            "episodes": past_episodes(spells),
        }


def by_competition(model, rows):
    return grouped((r for r in rows if model and r.competition != "unknown"), lambda row: row.competition)


def worst_floor(whole, split):
    def severity(sample):
        return FLOOR_STATES.index(sample["state"])

    failing = {name: sample for name, sample in split.items() if severity(sample) >= 2}
    worse = [name for name in failing if severity(failing[name]) > severity(whole)]
    worse.sort(
        key=lambda name: (-severity(split[name]), split[name]["emission"] - split[name]["floor"], name)
    )
    name = worse[0] if worse else None
    return split.get(name, whole) | {"competition": name, "competitions": failing}


def bets(p):
    q = [max(share, 0.1) for share in p]
    for o, name in enumerate(OUTCOMES):
        for t in (0.15, 0.4, 1, -0.15, -0.4, -1):
            yield (
                f"{name}_too_{'low' if t > 0 else 'high'}",
                [math.exp(t * (other == o)) for other in range(3)],
            )
    for power in (-0.5, -0.2, 0.25, 0.6):
        yield "overconfident" if power < 0 else "underconfident", [share**power for share in q]
    yield "sides_swapped", [(q[2 - o] / q[o]) ** 0.3 for o in range(3)]


CAUSES = [cause for cause, _ in bets((1, 0, 0))]


@cache
def payouts(p, y):
    return [r[y] / (sum(p[o] * r[o] for o in range(3)) + 0.02 * (max(r) - min(r))) for _, r in bets(p)]


def is_staked(row):
    return row.kind == "probability" and row.watched


def detect(scored, most_measured):
    """Return one detector's last evidence, and each of its spells of firing."""
    days = grouped(filter(is_staked, scored), lambda row: row.time // DAY)
    wealth, evidence, spells, spell, history = [0] * len(CAUSES), None, [], None, []
    for day in sorted(days):
        paid = [
            [sum(bet) / len(own) for bet in zip(*(payouts(r.p, r.y) for r in own), strict=True)]
            for own in grouped(days[day], lambda row: row.match_id).values()
        ]
        logs = [sum(map(math.log, bet)) for bet in zip(*paid, strict=True)]
        history.append((day, logs))
        wealth = [(r + 1) * math.exp(min(log, 600)) for r, log in zip(wealth, logs, strict=True)]
        evidence, richest = mean(wealth), wealth.index(max(wealth))
        if evidence >= 100_000:
            if not spell:
                spells.append(spell := {"fired": day, "cleared": None})
            strength, began = best_start(history, richest)
            spell |= {"until": day, "bet": richest, "strength": strength}
            if began <= spell["fired"]:
                spell["onset"] = began
            wealth = [r * 100_000 / evidence for r in wealth]
        elif spell and evidence < 100:
            spell["cleared"], spell, history = day, None, []
    for each in spells:
        rows = [row for row in scored if each["onset"] <= row.time // DAY <= each["until"]]
        rows = list(filter(is_staked, rows[-most_measured:] if most_measured else rows))
        each["figures"] = measured(rows, CAUSES[richest if each is spell else each["bet"]])
        each["figures"] |= {name: day_text(each[name]) for name in ("onset", "fired", "until")}
    return evidence, spells


def best_start(history, bet):
    """Return the most that a bet has won from any one day on, and that day."""
    won, starts = 0, []
    for day, logs in reversed(history):
        won += logs[bet]
        starts.append((won, day))
    return max(starts)


def measured(rows, cause):
    def subject(row):
        named = cause.split("_")[0]
        return OUTCOMES.index(named) if named in OUTCOMES else 0 if row.p[0] >= row.p[2] else 2

    forecast, observed = mean(r.p[subject(r)] for r in rows), mean(r.y == subject(r) for r in rows)
    market_misses = [(r.y == subject(r)) - r.market[subject(r)] for r in rows if r.market]
    enough = len(market_misses) >= len(rows) / 2
    return {
        "cause": cause,
        "n": len(rows),
        "forecast": forecast,
        "observed": observed,
        "size": 100 * abs(observed - forecast),
        "market_missed": mean(market_misses) / (observed - forecast) >= 0.5 if enough else None,
    }


def past_episodes(strongest_first):
    told, spoken_for = [], []
    for spell in sorted(strongest_first, key=lambda spell: spell["competition"] is not None):
        together = [spell]
        if spell["competition"] is None:
            together = [
                other
                for other in strongest_first
                if other is spell
                or (
                    other["competition"]
                    and other["onset"] <= spell["until"]
                    and spell["onset"] <= other["until"]
                )
            ]
            if together[0] is not spell:
                continue
            spoken_for += together
        elif any(spell is other for other in spoken_for):
            continue
        if not any(other["firing"] for other in together):
            names = sorted({other["competition"] for other in together} - {None})
            told.append(spell["figures"] | {"cleared": day_text(spell["cleared"]), "competitions": names})
    return sorted(told, key=lambda episode: (episode["onset"], episode["competitions"]))[-20:]


def early_warnings(current):
    priced = (row for row in current if row.watched and row.kind == "probability" and row.market)
    models = grouped(sorted(priced, key=lambda row: (row.recency, row.match_id)), lambda row: row.model)
    verdicts, trusted = {}, {}
    for model in sorted(models, key=lambda model: (models[model][0].recency, model)):
        rows, family = models[model], model.rpartition("@")[0] if "@" in model else model
        gaps = [gaps_of(row) for row in rows[: len(rows) // 10 * 10]]
        if gaps:
            inherited = [] if rows[0].was_reset else trusted.get(family, [])
            firing, trusted[family] = watch(gaps, inherited)
            verdicts[model] = {"firing": firing if len(inherited) + len(gaps) >= 300 else None}
    return verdicts


def gaps_of(row):
    (home, draw, away), (market_home, market_draw, market_away) = row.p, row.market
    side = ((home - away) - (market_home - market_away)) / 2
    favours_home = ((home - away) + (market_home - market_away)) / 2 >= 0.15
    distance = sum(abs(p - m) for p, m in zip(row.p, row.market, strict=True)) / 2
    return draw - market_draw, side, side if favours_home else -side, distance


def watch(gaps, trusted):
    """Look after every tenth row. Return whether the warning is up at the end, and the rows that are trusted."""
    alarm = None
    for end in range(10, len(gaps) + 1, 10):
        if alarm is None:
            trusted = trusted + gaps[end - 10 : end]
            if alarm := changed_gap(trusted):
                lag = max(alarm[0], 100)
                trusted, suspects = trusted[:-lag], trusted[-lag:]
            continue
        suspects += gaps[end - 10 : end]
        latest, gap, sign, baseline = alarm
        if all(sign * (mean(row[gap] for row in suspects[-n:]) - baseline) < 0.015 for n in (latest, lag)):
            alarm = None
    return alarm is not None, trusted


def changed_gap(rows):
    for latest, tested, least in ((30, 4, 0.05), (100, 4, 0.03), (300, 2, 0.03)):
        earlier = rows[: -max(latest, 100)][-1000:]
        columns = zip(zip(*rows[-latest:], strict=True), zip(*earlier, strict=True), strict=False)
        for gap, (now, before) in enumerate(columns):
            change = mean(now) - mean(before)
            if gap < tested and len(before) >= 200 and abs(change) > least:
                spread = variance(before) if abs(change) > 0.13 else max(variance(now), variance(before))
                error = math.sqrt(spread / len(now) + spread / len(before))
                if abs(change) > 6 * error and abs(mean(now)) > max(least, abs(mean(before))):
                    return latest, gap, math.copysign(1, change), mean(before)
    return None


def variance(values):
    centre = mean(values)
    return mean((value - centre) ** 2 for value in values)


def wilson_upper(rate, n, z=3):
    reach = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return (rate + z * z / (2 * n) + reach) / (1 + z * z / n)


def day_text(day):
    return None if day is None else (date(1970, 1, 1) + timedelta(days=day)).isoformat()


def mean(values):
    values = list(values)
    return math.fsum(values) / len(values) if values else None


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
