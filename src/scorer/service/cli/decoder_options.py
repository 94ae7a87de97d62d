"""The flags that say how a worker reads its records."""

from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import available_timezones

from scorer.errors import ScorerError
from scorer.scoring.events.fields import read_class_order
from scorer.service.cli.options import FILE, gathered, option
lazy from scorer.scoring.events.decode import Decoder
lazy from scorer.scoring.events.paths import read_map
lazy from scorer.streams.registry import Registry

_TABLE_FIELDS = ("settled", "hit")  # No record has them, but one SCORER_MAP may serve an audit too.


@dataclass(frozen=True)
class DecoderSettings:
    shared_map: tuple[str, ...]
    predictions_map: tuple[str, ...]
    results_map: tuple[str, ...]
    class_order: str | None
    timezone: str | None
    registry_url: str | None = field(repr=False)
    registry_username: str | None
    registry_password: str | None = field(repr=False)
    registry_ca_file: Path | None

    def decoder(self) -> Decoder:
        if self.timezone and self.timezone not in available_timezones():
            raise ScorerError(
                f"--timezone {self.timezone}: expected a zone's name, such as Europe/Madrid or UTC."
            )
        return Decoder(
            read_map(self.shared_map, "--map", _TABLE_FIELDS),
            read_map(self.predictions_map, "--predictions-map", _TABLE_FIELDS),
            read_map(self.results_map, "--results-map", _TABLE_FIELDS),
            self._registry(),
            read_class_order(self.class_order) if self.class_order else None,
            self.timezone,
        )

    def _registry(self) -> Registry | None:
        connection = self.registry_username, self.registry_password, self.registry_ca_file
        if self.registry_url:
            return Registry(self.registry_url, *connection)
        if any(connection):
            raise ScorerError(
                "A registry's user, password or certificate is set, but not --schema-registry URL."
            )
        return None


decoder_options = gathered(
    "decoding",
    DecoderSettings,
    option(
        "--map",
        "shared_map",
        multiple=True,
        metavar="FIELD=PATH",
        help="Read a field from your own key or path, such as match_id=fixture.id. Name it again for a fallback.",
    ),
    option(
        "--predictions-map", multiple=True, metavar="FIELD=PATH", help="Like --map, for predictions alone."
    ),
    option("--results-map", multiple=True, metavar="FIELD=PATH", help="Like --map, for results alone."),
    option("--class-order", metavar="OUTCOMES", help="What 0, 1 and 2 stand for, such as away,draw,home."),
    option("--timezone", metavar="ZONE", help="The zone of times with no offset, such as Europe/Madrid."),
    option(
        "--schema-registry",
        "registry_url",
        metavar="URL",
        help="Read Avro, Protobuf and JSON Schema in Confluent's wire format, with this registry.",
    ),
    option("--schema-registry-username", "registry_username", help="The registry's user."),
    option(
        "--schema-registry-password",
        "registry_password",
        help="The registry's password. Prefer the variable to the flag.",
    ),
    option(
        "--schema-registry-ca-file",
        "registry_ca_file",
        type=FILE,
        help="The registry's certificate authority, if not a public one.",
    ),
)
