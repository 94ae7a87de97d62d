"""Protobuf, from a schema that is a serialized descriptor in base 64."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor

from scorer.scoring.events.formats import connect
from scorer.scoring.events.formats.numbers import as_written, instant
from scorer.scoring.events.formats.zeros import ZERO
from scorer.scoring.events.paths import Row

_ROOT = "the record's schema"
_NO_VALUE = re.compile(r"(^|_)(UNSPECIFIED|UNKNOWN|UNSET|UNDEFINED|NONE|INVALID)$", re.IGNORECASE)
_NOT_NUMBERS = (FieldDescriptor.CPPTYPE_STRING, FieldDescriptor.CPPTYPE_BOOL)
# A registry knows these files without being given them. The package of protobuf has only Google's own.
TYPES_OF_REGISTRIES = {
    "google/type/date.proto": ("google.type", "Date", {"year": "INT32", "month": "INT32", "day": "INT32"}),
    "confluent/type/decimal.proto": (
        "confluent.type",
        "Decimal",
        {"value": "BYTES", "precision": "UINT32", "scale": "INT32"},
    ),
}


def reader(text: str, references: Sequence[tuple[str, str]]) -> Callable[[bytes], Any]:
    files = {name: _file(name, each) for name, each in [*references, (_ROOT, text)]}
    pool, added = descriptor_pool.DescriptorPool(), set[str]()

    def add(name: str) -> None:
        if name not in added:
            added.add(name)
            file = files.get(name) or known_file(name)
            for imported in file.dependency:
                add(imported)
            pool.Add(file)

    add(_ROOT)
    root = files[_ROOT]

    @cache
    def message_reader(indexes: tuple[int, ...]) -> tuple[Callable[[bytes], Any], connect.Convert]:
        names, messages = [root.package] if root.package else [], root.message_type
        for index in indexes:
            names.append(messages[index].name)
            messages = messages[index].nested_type
        descriptor = pool.FindMessageTypeByName(".".join(names))
        return message_factory.GetMessageClass(descriptor).FromString, _message_converter(descriptor)

    def read(body: bytes) -> Any:
        indexes, start = ((0,), 1) if body[0] == 0 else _message_indexes(body)
        parse, convert = message_reader(indexes)
        return convert(parse(body[start:]))

    return read


def _file(name: str, text: str) -> Any:
    file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(text))
    file.name = name  # As others import it, whatever its author called it.
    return file


def known_file(name: str) -> Any:
    if re.fullmatch(r"google/protobuf/\w+\.proto", name):
        module = import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
        return descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    # Any other, such as confluent/meta.proto, may be empty as long as no field has a type from it.
    file = descriptor_pb2.FileDescriptorProto(name=name, syntax="proto3")
    if name in TYPES_OF_REGISTRIES:
        file.package, message_name, members = TYPES_OF_REGISTRIES[name]
        message = file.message_type.add(name=message_name)
        for number, (member, kind) in enumerate(members.items(), 1):
            message.field.add(name=member, number=number, type=f"TYPE_{kind}", label="LABEL_OPTIONAL")
    return file


def _message_indexes(body: bytes) -> tuple[tuple[int, ...], int]:
    """Read which of its schema's messages a record is: a count, then that many indexes, as zigzag varints."""
    numbers: list[int] = []
    position = number = shift = 0
    while not numbers or len(numbers) <= numbers[0]:
        byte = body[position]
        position += 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number >> 1)
            number = shift = 0
        if position > 64:
            raise ValueError("its message indexes are damaged")
    return tuple(numbers[1:]), position


def _message_converter(descriptor: Any) -> connect.Convert:
    if descriptor.full_name in _WELL_KNOWN:
        return _WELL_KNOWN[descriptor.full_name]
    if descriptor.file.name == "google/protobuf/wrappers.proto":
        inner = _value_converter(descriptor.fields[0])
        return lambda wrapper: inner(wrapper.value) if inner else wrapper.value
    unsent = {field.name: value for field in descriptor.fields if (value := _unsent(field)) is not None}

    # Not made until a field is met, as a message may contain itself.
    @cache
    def member(field: Any) -> tuple[str, connect.Convert | None]:
        return field.name, _field_converter(field)

    def as_row(message: Any) -> Row:
        row = unsent.copy()
        for field, value in message.ListFields():
            name, convert = member(field)
            row[name] = convert(value) if convert else value
        return row

    return as_row


def _unsent(field: Any) -> Any:
    """Return what a field means when it is not on the wire. Unless it is optional, that may be its zero."""
    if field.has_presence or field.is_repeated or field.cpp_type in _NOT_NUMBERS:
        return None
    return _enum_names(field.enum_type).get(0) if field.enum_type else ZERO


def _field_converter(field: Any) -> connect.Convert | None:
    if field.message_type and field.message_type.GetOptions().map_entry:
        convert = _value_converter(field.message_type.fields_by_name["value"]) or (lambda value: value)
        return lambda entries: {str(key): convert(value) for key, value in entries.items()}
    each = _value_converter(field)
    if not field.is_repeated:
        return each
    return (lambda values: list(map(each, values))) if each else list


def _value_converter(field: Any) -> connect.Convert | None:
    if field.message_type:
        return _message_converter(field.message_type)
    if field.enum_type:
        return partial(_enum_name, _enum_names(field.enum_type))
    return as_written if field.cpp_type == FieldDescriptor.CPPTYPE_FLOAT else None


def _enum_names(enum: Any) -> dict[int, str | None]:
    """MatchStatus.MATCH_STATUS_FINISHED is FINISHED, and MATCH_STATUS_UNSPECIFIED is absent."""
    words = re.findall(r"[A-Z][a-z0-9]*", enum.name)
    prefix = re.compile("^" + "".join(f"(?:{word}_)?" for word in words), re.IGNORECASE)
    return {
        each.number: None if _NO_VALUE.search(each.name) else prefix.sub("", each.name)
        for each in enum.values
    }


def _enum_name(names: dict[int, str | None], number: int) -> str | None:
    return names.get(number, f"unnamed value {number}")


_WELL_KNOWN: dict[str, connect.Convert] = {
    "google.protobuf.Timestamp": lambda time: instant(time.seconds * 10**9 + time.nanos, 10**9),
    "google.type.Date": lambda day: f"{day.year:04}-{day.month:02}-{day.day:02}",
    "confluent.type.Decimal": lambda number: connect.decimal(number.value, number.scale),
}
