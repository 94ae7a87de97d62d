"""Who may read and write what."""

import base64
import hmac
from typing import Literal

from aiohttp import web

from scorer.service.server.settings import ServerSettings, is_loopback

type Need = Literal["nothing", "totals", "events", "export", "write"]

_FROM_ELSEWHERE = ("Origin", "Forwarded", "X-Forwarded-For", "X-Real-IP")  # Set by browsers and proxies.
_LOG_IN = 'Basic realm="settlement-scorer", charset="UTF-8"'


class DeniedError(Exception):
    """With a `challenge`, the right token would be let in."""

    def __init__(self, message: str, challenge: str | None = None) -> None:
        super().__init__(message)
        self.status = 401 if challenge else 403
        self.headers = {"WWW-Authenticate": challenge} if challenge else {}


class Access:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._on_loopback = is_loopback(settings.host)
        self.has_tokens = bool(settings.token or settings.read_token)

    def allows(self, request: web.Request, need: Need) -> bool:
        try:
            self.require(request, need)
        except DeniedError:
            return False
        return True

    def require(self, request: web.Request, need: Need) -> None:
        if need == "write":
            self._require_writer(request)
        elif not self._is_open(request, need) and not self._is_reader(request):
            if not self.has_tokens:
                raise self._no_token_is_set("SCORER_READ_TOKEN")
            raise DeniedError(
                "This needs a token. Send the header `Authorization: Bearer TOKEN`, "
                "or in a browser, log in with any name and the token as the password.",
                _LOG_IN,
            )

    def _is_open(self, request: web.Request, need: Need) -> bool:
        settings = self._settings
        match need:
            case "nothing":
                return True
            case "totals":
                return not settings.private_reads
            case "events" if not self.has_tokens:
                return self._on_loopback
            case "events":
                return self._is_local(request) and not (settings.read_token or settings.private_reads)
            case _:
                return self._is_local(request) and not self.has_tokens

    def _is_reader(self, request: web.Request) -> bool:
        settings = self._settings
        is_internal = request.path.startswith("/internal/")
        replica = replica_token(settings.replica_key, settings.token) if is_internal else None
        return _is_among(_bearer(request) or _password(request), settings.token, settings.read_token, replica)

    def _require_writer(self, request: web.Request) -> None:
        """A browser adds its login to requests that other sites make, so a login never writes."""
        settings = self._settings
        if not settings.token:
            if not self._is_local(request):
                raise self._no_token_is_set("SCORER_TOKEN")
        elif _is_among(_bearer(request), settings.read_token):
            raise DeniedError("That token only reads. Send the one in SCORER_TOKEN.")
        elif not _is_among(_bearer(request), settings.token):
            raise DeniedError("Send the header `Authorization: Bearer TOKEN`.", "Bearer")

    def _is_local(self, request: web.Request) -> bool:
        """A page whose own name was pointed at this machine shows only in Host."""
        forwarded = any(name in request.headers for name in _FROM_ELSEWHERE)
        return self._on_loopback and not forwarded and is_loopback(request.url.host)

    def _no_token_is_set(self, variable: str) -> DeniedError:
        if self._on_loopback:
            return DeniedError(
                f"Web pages and proxies need a token. Address the worker as localhost, or start it with {variable}."
            )
        return DeniedError(
            f"This worker is not on loopback, so this needs a token. Start it with {variable}."
        )


def replica_token(key: str, write_token: str | None) -> str:
    """Whoever may describe the Kafka group can learn a replica's key, so a write token is mixed in if there is one."""
    return hmac.new(key.encode(), (write_token or "").encode(), "sha256").hexdigest()


def _credentials(request: web.Request, scheme: str) -> bytes:
    sent, _, credentials = request.headers.get("Authorization", "").partition(" ")
    return credentials.strip().encode(errors="replace") if sent.lower() == scheme else b""


def _bearer(request: web.Request) -> bytes:
    return _credentials(request, "bearer")


def _password(request: web.Request) -> bytes:
    try:
        return base64.b64decode(_credentials(request, "basic")).partition(b":")[2]
    except ValueError:
        return b""


def _is_among(sent: bytes, *tokens: str | None) -> bool:
    return any(hmac.compare_digest(sent, token.encode()) for token in tokens if token)
