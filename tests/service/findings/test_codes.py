"""The manual's table of findings holds to the code."""

import re
from pathlib import Path

import scorer.service
from scorer.scoring.analyses.coverage import CAUSES
from scorer.service.findings.codes import FAILS_CHECK

MANUAL = Path(__file__).parents[3] / "docs" / "auditing.md"
ROW = re.compile(r"^\| (`.+?`) \| (critical|warning|note|any) \| (.+?) \|", re.MULTILINE)


def test_the_manual_lists_every_code_and_those_that_fail_the_check():
    rows = {
        code: (severity, fails)
        for codes, severity, fails in ROW.findall(MANUAL.read_text(encoding="utf-8"))
        for code in re.findall(r"`(\w+)`", codes)
    }
    service = Path(scorer.service.__file__).parent
    source = "".join(
        path.read_text() for name in ("findings", "audit") for path in (service / name).glob("*.py")
    )
    given = re.findall(
        r'(?:finding|_Fault)\(\s*(?:"(?:critical|warning|info)"|\w[\w.]*)[^,]*,\s*"(\w+)",', source
    )

    assert len(given) > 25
    assert rows.keys() >= {*given, *CAUSES}
    critical = {code for code, (severity, _) in rows.items() if severity == "critical"}
    assert {code for code, (_, fails) in rows.items() if fails == "Yes"} == FAILS_CHECK | critical
