"""Whole-deployment answers, merged from the replicas'. The API and the page both read these."""

from collections.abc import Sequence
from typing import Any, cast
from urllib.parse import quote

import polars as pl
from msgspec.structs import replace

from scorer.errors import ScorerError
from scorer.scoring.analyses.diagnosis_types import Diagnosis
from scorer.scoring.analyses.filters import require_known
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents.explain import ExplainedMatch
from scorer.scoring.documents.report import card
from scorer.scoring.documents.types import Card
from scorer.scoring.rules import Rules, Window
from scorer.service.findings import JudgedComparison, JudgedReport, judged_comparison, judged_report
from scorer.service.server import packing
from scorer.service.server.actions.listing import ListedAction
from scorer.service.server.cluster import CACHE_BYTES, CARD_BYTES, Cluster
from scorer.service.server.memo import Memo
from scorer.service.server.questions import Subject
from scorer.service.server.threads import on_reader_thread
from scorer.streams.rejects import ReasonCount, Reject

_LONGEST_SUBJECT = 8000  # It goes to the other replicas in a URL.


class TracedMatch(ExplainedMatch):
    rejects: list[Reject]


class Views:
    """Each method raises UnavailableError during a handover. Without `examples`, a report names no single event."""

    def __init__(self, cluster: Cluster, rules: Rules) -> None:
        self._cluster, self._rules = cluster, rules
        self.windows = rules.windows
        self._reports = Memo[JudgedReport](
            lambda report: len(report["models"]) * CARD_BYTES, CACHE_BYTES, in_turn=True
        )
        self._packed = Memo[list[bytes]](lambda pieces: sum(map(len, pieces)), CACHE_BYTES, in_turn=True)

    async def report(self, window: str = "all", *, examples: bool = False) -> JudgedReport:
        """The same object comes back while nothing changes."""
        return await self._report(Subject(window), examples)

    async def packed_report(self, subject: Subject, examples: bool) -> list[bytes]:
        async def pack() -> list[bytes]:
            return await on_reader_thread(packing.pack, await self._report(subject, examples))

        return await self._packed.get((subject, examples), await self._cluster.stamps(), pack)

    async def card(self, model: str, window: str = "all", competitions: Sequence[str] = ()) -> Card | None:
        subject = Subject(window, (model,), competitions=tuple(competitions))
        await self._check(subject)
        return await on_reader_thread(card, await self._parts("card", subject))

    async def compare(
        self, a: str, b: str, window: str = "all", competitions: Sequence[str] = (), *, examples: bool = False
    ) -> JudgedComparison:
        """It names no event either way: `examples` only picks the report that the caller has had made already."""
        subject = Subject(window, competitions=tuple(competitions))
        report = await self._report(subject, examples)
        parts = await self._parts("compare", replace(subject, names=(a, b)))
        return await on_reader_thread(judged_comparison, parts, report, "?a=&b=")

    async def diagnosis(self, model: str) -> Diagnosis | None:
        return next(iter(await self._found("diagnosis", Subject(names=(model,)))), None)

    async def calibration(self, model: str) -> str | None:
        """Return the text of the file that `scorer calibrate` would write."""
        return next(iter(await self._found("calibration", Subject(names=(model,)))), None)

    async def match(self, match_id: str) -> TracedMatch | None:
        shares: list[ExplainedMatch] = await self._found("match", Subject(match_ids=(match_id,)))
        match = shares[0] if shares else _unknown_match(match_id)
        predictions = sorted(
            (row for share in shares for row in share["predictions"]), key=lambda row: row["model"]
        )
        aliases = {match["same_as"], *(event.get("sent_as") for event in (*predictions, *match["results"]))}
        rejects = await self.rejects(match_ids=[match_id, *sorted(filter(None, aliases))])
        return {**match, "predictions": predictions, "rejects": rejects} if shares or rejects else None

    async def rejects(self, model: str | None = None, match_ids: Sequence[str] = ()) -> list[Reject]:
        """Return the latest that fit, newest first."""
        subject = Subject(names=() if model is None else (model,), match_ids=tuple(match_ids))
        return cast(list[Reject], (await self._found("rejects", subject))[0])

    async def reject_reasons(self) -> list[ReasonCount]:
        return cast(list[ReasonCount], (await self._found("reject_reasons", Subject()))[0])

    async def actions(self) -> list[ListedAction]:
        return cast(list[ListedAction], (await self._parts("actions", Subject()))[0].header["listed"])

    async def _report(self, subject: Subject, examples: bool) -> JudgedReport:
        async def merge() -> JudgedReport:
            parts = await self._parts("report", replace(subject, alone=self._cluster.is_alone()))
            rejects = parts[0].header["rejects"]
            return await on_reader_thread(judged_report, parts, self._rules, rejects, examples)

        await self._check(subject)
        return await self._reports.get((subject, examples), await self._cluster.stamps(), merge)

    async def _check(self, subject: Subject) -> None:
        """A misspelt filter would give an empty report, in which nothing is wrong."""
        Window.parse(subject.window)
        if len(quote(subject.encode())) > _LONGEST_SUBJECT:
            raise ScorerError("The filter names too many models or competitions. Ask for fewer at once.")
        for noun, names in (("model", subject.models), ("competition", subject.competitions)):
            if names:
                known = pl.concat(part.frames[noun] for part in await self._parts("names", Subject()))
                await on_reader_thread(require_known, names, set(known["name"]), noun, f"?{noun}=")

    async def _parts(self, question: str, subject: Subject) -> list[Bundle]:
        return [answer.content for answer in await self._cluster.ask(question, subject.encode())]

    async def _found(self, question: str, subject: Subject) -> list[Any]:
        shares = (part.header["found"] for part in await self._parts(question, subject))
        return [share for share in shares if share is not None]


def _unknown_match(match_id: str) -> ExplainedMatch:
    return ExplainedMatch(
        match_id=match_id,
        same_as=None,
        state="pending",
        outcome=None,
        match_time=None,
        competition=None,
        home_team=None,
        away_team=None,
        returned=False,
        results=[],
        predictions=[],
    )
