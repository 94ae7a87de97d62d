"""Whole-deployment answers, merged from the replicas'. The API and the page both read these."""

import asyncio
from typing import Any

from scorer.scoring.documents import report
from scorer.scoring.rules import Rules, Window
from scorer.service.reports.findings import findings
from scorer.service.server.cluster import Answer, Cluster
from scorer.service.server.memo import Memo

Document = dict[str, Any]


class Views:
    """Each method raises UnavailableError during a handover. The same object comes back while nothing changes."""

    def __init__(self, cluster: Cluster, rules: Rules) -> None:
        self._cluster, self._rules = cluster, rules
        self.windows = rules.windows
        self._reports: Memo[Document] = Memo(size=6)

    async def report(self, window: str = "all", *, examples: bool = False) -> Document:
        Window.parse(window)
        answers = await self._cluster.ask("report", window)
        stamps = [answer.stamp for answer in answers]
        return await self._reports.get(window, stamps, lambda: asyncio.to_thread(self._merge, answers))

    async def card(self, model: str, window: str = "all") -> Document | None:
        Window.parse(window)
        return next(iter(await self._found("card", f"{window} {model}")), None)

    async def diagnosis(self, model: str) -> Document | None:
        return next(iter(await self._found("diagnosis", model)), None)

    async def match(self, match_id: str) -> Document | None:
        shares = await self._found("match", match_id)
        predictions = sorted(
            (row for share in shares for row in share["predictions"]), key=lambda row: row["model"]
        )
        return shares[0] | {"predictions": predictions} if shares else None

    async def rejects(self) -> list[Document]:
        """Return the latest rejects, newest first."""
        return list(reversed((await self._cluster.ask("rejects"))[0].content.header["latest"]))

    async def _found(self, question: str, subject: str) -> list[Document]:
        shares = (answer.content.header["found"] for answer in await self._cluster.ask(question, subject))
        return [share for share in shares if share is not None]

    def _merge(self, answers: list[Answer]) -> Document:
        parts = [answer.content for answer in answers]
        document = report.report(parts, self._rules, rejected=parts[0].header["rejected"])
        return document | {"findings": findings(document)}
