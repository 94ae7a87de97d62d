"""The one binary format: a JSON header and some Arrow frames. Everything stored or sent between replicas uses it."""

import io
import struct
from typing import Any, NamedTuple

import orjson
import polars as pl

from scorer.errors import ScorerError

FORMAT_VERSION = 2  # Version 1 has no actions, and holds Arrow files where this holds Arrow streams.
_MAGIC = b"SCOR"
_PREFIX = struct.Struct("<4sHI")  # Magic, version, and the length of the JSON.


def version_of(data: bytes) -> int:
    return int(_PREFIX.unpack_from(data)[1])


class Bundle(NamedTuple):
    header: dict[str, Any]
    frames: dict[str, pl.DataFrame]

    def to_bytes(self) -> bytes:
        # Polars locks a frame while writing it, and then waits for the GIL, which a thread that waits for the
        # frame may hold. A clone shares the data but not the lock.
        bodies = {
            name: frame.clone().write_ipc_stream(None, compression="lz4").getvalue()
            for name, frame in self.frames.items()
        }
        sizes = {name: len(body) for name, body in bodies.items()}
        index = orjson.dumps({"header": self.header, "frames": sizes}, option=orjson.OPT_SERIALIZE_NUMPY)
        return b"".join([_PREFIX.pack(_MAGIC, FORMAT_VERSION, len(index)), index, *bodies.values()])

    @classmethod
    def from_bytes(cls, data: bytes) -> Bundle:
        if len(data) < _PREFIX.size or not data.startswith(_MAGIC):
            raise ScorerError(
                "Stored data was not written by the scorer. Only it may write to its topics and files."
            )
        stream = io.BytesIO(data)
        _, version, length = _PREFIX.unpack(stream.read(_PREFIX.size))
        if version > FORMAT_VERSION:
            raise ScorerError(
                f"Stored data has format {version}, and this release reads up to {FORMAT_VERSION}. Upgrade the scorer."
            )
        index = orjson.loads(stream.read(length))
        read = pl.read_ipc if version == 1 else pl.read_ipc_stream
        frames = {name: read(stream.read(size)) for name, size in index["frames"].items()}
        return cls(index["header"], frames)
