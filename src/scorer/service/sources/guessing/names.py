"""What a column's name says. Each pattern is searched for in the name's words."""

import re
import unicodedata
from collections.abc import Iterator

FORECAST = re.compile(
    r"pred|forecast|pron[oó]|prognos|previs|palpite|vorhersage|pick|\btipp?s?\b|guess|\bprd\b|likely|"
    r"\by hat\b|\bmodel\b|\bproj|expected|\bcall\b|"
    r"\b(top|best|modal)( \d+)? (score|outcome|result)|potential|probable|estimated|simulated|预测"
)
FINAL = re.compile(r"final|blend|ensemble|calib|adjusted")
# What one would back, which may not be the likeliest outcome.
BET = re.compile(r"\bbets?\b|selection|recommend|\bfavou?r|\bvalue\b|wager")
PROBABILITY = re.compile(r"prob|\bp\b|^p[a-z]$|pct|perc|chance|概率")
MARKET = re.compile(r"market|\bmkt\b|book|\bbk\b|implied|\bimp\b|odds?\b|closing|pinnacle|\b365\b|vig")
ODDS = re.compile(r"odd|price|quot[ae]|cuota|\bcote|moneyline|\bml\b|book|pinnacle|\b365\b|赔率")
OWN_ODDS = re.compile(r"fair|model|pred|\btrue\b|\bour\b")
ACTUAL = re.compile(
    r"actual|\br[ée]e?al\b|\breel\b|\btrue\b|truth|observed|\bftr?\b|full ?time|\b90\b|\by test\b"
)
RESULT = re.compile(
    r"result|outcome|winn(er|ing)|\bres\b|target|\bwdl\b|score|^y$|^final$|ergebnis|risultato|esito|"
    r"vencedor|ganador|placar|marcador|比分|结果|赛果"
)
GOALS = re.compile(r"goal|score|\bgol(e?s|i)?\b|\btore\b|\bbuts?\b|placar")
# Of another period, another market, earlier matches, or how the forecast did.
OTHER_MATTER = re.compile(
    r"half|\bht[rha]?g?\b|first|second|period|extra|\ba?et\b|\bpen(s|alt\w*)?\b|shootout|\bagg|advanc|qualif|"
    r"corner|card|shot|over\b|under|btts|handicap|\bah\b|total|diff|double|"
    r"prev(ious)?\b|last|form\b|\bh 2 h\b|hist|avg|average|mean|\brates?\b|ratio\b|roll|season|streak|conceded|"
    r"against|\bfor\b|correct\b|\bhit\b|\bok\b|\b(group|pool|grade|tier|venue)$"
)
# Small whole numbers under these names are no class numbers.
COUNT = re.compile(
    r"\bid\b|version|rank|count|conf|goal|score|home|away|point|\bpts\b|\bis\b|week|round|\bn\b"
)

TIME = re.compile(
    r"date|time|stamp|kick|\b(at|on|ko|ts|dt|utc|day|when|data|hora|heure)\b|fecha|datum|uhrzeit|start|"
    r"created|generated|as ?of|日期|时间"
)
MATCH_TIME = re.compile(r"kick|\bko\b|match|fixture|game|event|start|commence|partido|spiel")
PREDICTION_TIME = re.compile(r"pred|forecast|\bpick|\btip|\bmade\b|issued|submit")
WRITING_TIME = re.compile(
    r"creat|generat|stamp|^ts\b|\brun\b|logged|as ?of|snapshot|saved|scrap|insert|record|fetch|captur|publish|lock"
)
OTHER_TIME = re.compile(
    r"updat|modif|settl|result|resolv|evaluat|check|verif|grad|scored|train|cutoff|last|prev|birth|\bend|season|odds"
)

MATCH_ID = re.compile(
    r"\b(match|fixture|game|event|partid[oa]|jogo) ?(api )?(id|code|key|uu?id)$|^id (match|partid[oa]|jogo)$"
)
ANY_ID = re.compile(
    r"\b(id|key|code|no|num|number)$|^(match|fixture|game)$|^(id|n[or]?|num) (match|parti|jogo|spiel)"
)
FIXTURE = re.compile(r"match|fixture|game|event|teams|parti[dt]|jogo|spiel|rencontre")
COMPETITION = re.compile(
    r"(^|\b(match|fixture|after) )(league|competition|tournament|div|division|comp|liga|ligue|campeonato)"
    r"( name| code)?$"
)
MODEL = re.compile(
    r"\bmodel ?(name|id|key|type)?$|^(modelo|tipster|forecaster|predictor|algorithm)( name| id)?$"
)
ANY_AUTHOR = re.compile(
    r"name|user|source|author|player|participant|contestant|entrant|person|expert|pundit|method|agent|\bbot\b|strategy|variant|"
    r"model|version|system|provider|\bllm\b|\bsite\b|engine|bookmaker|algo"
)
VENUE = re.compile(r"^(venue|location|home (or )?away|h a)$")
STATUS = re.compile(r"\b(status|state|estado)( short| long| type)?$")
PLAYED = re.compile(r"^(is |was |match )?(played|finished|completed?|final|resolved)$")

# What is left of a team's or a score's name without its side: `home_team_name` leaves `name`, `FTHG` `ftg`.
TEAM_STEM = re.compile(
    r"(short|full|display|name|club|side|equip[oea]|squadra|time|nation|match|fixture|game|after|t|队|"
    r"norm|normali[sz]ed|clean|std|canonical|en|cn|zh)*"
)
SHORT_GOALS_STEM = re.compile(r"(ft)?[gs]")

SIDE_WORDS = (
    *(
        ("home", "away"),
        ("local", "visitante"),
        ("local", "visitant"),
        ("local", "visitor"),
        ("home", "visitor"),
        ("local", "visita"),
    ),
    *(("heim", "auswarts"), ("heim", "gast"), ("casa", "fora"), ("casa", "ospite"), ("casa", "trasferta")),
    *(("mandante", "visitante"), ("domicile", "exterieur"), ("host", "guest"), ("主", "客")),
)
DRAW_WORDS = ("draw", "tie", "empate", "nul", "unentschieden", "remis", "pareggio", "平")
SIDE_MARKS = (("win", "loss"), ("win", "lose"), ("h", "a"), ("1", "2"), ("a", "b"), ("w", "l"))
DRAW_MARKS = ("d", "x", "n")


def words(name: str) -> str:
    """Spell a name as plain words.

    >>> words("teams.homeWin%"), words("Pronóstico1X2")
    ('teams home win pct', 'pronostico 1 x 2')
    """
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).replace("%", " pct ")
    return " ".join(re.findall(r"\d+|[^\W\d_]+", apart.lower()))


def stems(name_words: str, side: str) -> Iterator[str]:
    """Yield what is left of a name without a side's word. The columns of one group leave the same.

    >>> [*stems("home win prob", "home"), *stems("draw prob", "draw")]
    ['prob', 'prob']
    """
    joined = name_words.replace(" ", "")
    for found in re.finditer(side, joined):
        rest = joined[: found.start()] + joined[found.end() :]
        yield re.sub(r"wins?|teams?|victory|90|胜|局", "", rest)
