"""Compiling .proto text, for the registries that can't give a Protobuf schema as a descriptor."""

import asyncio
import base64
import re
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from scorer.errors import ScorerError
from scorer.scoring.events.formats import protobuf
from scorer.scoring.events.formats.confluent import Schema

_ROOT = "scorer-record.proto"
_FILE_NAME = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*")  # It can't lead out of the folder.


def is_source(text: str) -> bool:
    return "{" in text  # Base 64 has no braces.


async def compiled(schema: Schema) -> Schema:
    """Return the schema with descriptors in place of its text and that of its references."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_sources(folder, dict(schema.references) | {_ROOT: schema.text})
        known = FileDescriptorSet(file=map(protobuf.known_file, protobuf.TYPES_OF_REGISTRIES))
        (folder / ".known").write_bytes(known.SerializeToString())
        process = await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-P",
                "-m",
                "grpc_tools.protoc",
                "--proto_path=.",
                "--descriptor_set_in=.known",
            ),
            *("--include_imports", "--descriptor_set_out=.compiled", _ROOT),
            cwd=folder,
            stderr=asyncio.subprocess.PIPE,
        )
        _, complaints = await process.communicate()
        if process.returncode:
            raise ScorerError(complaints.decode(errors="replace").strip()[:200])
        files = FileDescriptorSet.FromString((folder / ".compiled").read_bytes()).file
    texts = {file.name: base64.b64encode(file.SerializeToString()).decode() for file in files}
    return Schema(schema.format, texts.pop(_ROOT), list(texts.items()))


def _write_sources(folder: Path, sources: dict[str, str]) -> None:
    for name, text in sources.items():
        if not _FILE_NAME.fullmatch(name):
            raise ScorerError(f"it refers to {name[:60]!r}, which is no plain file name")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
