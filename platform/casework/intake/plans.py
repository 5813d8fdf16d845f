"""How a file's records become cases. It is settled at the upload, and stored with the import."""

from contextlib import suppress
from typing import Any

import msgspec
from pydantic import ValidationError

from agents.engine.carrying_over import CarriedCase
from casework.exporting import case_table
from casework.exporting.cells import spell
from casework.intake.dates import read_moment, spell_date, spell_time
from casework.intake.elsewhere.origins import Origin
from casework.intake.numbers import read_boolean, read_number
from casework.intake.rows import BadRow, FileFormat, Record, fold, quoted
from core import jsontext, limits
from core.jsontext import JsonObject, Number
from core.text import clip, storable
from core.validation import UNSTORABLE, faults
from queues.new_cases import NewCase
from queues.schemas import FieldType, data_faults

MOST_FAULTS = 5
_EXAMPLES = {
    "number": "a number",
    "integer": "a whole number",
    "boolean": "yes or no",
    "date": "a date, such as 2030-01-31",
    "datetime": "a time, such as 2030-01-31 09:00",
}


class Target(msgspec.Struct):
    """The schema's field that a column fills."""

    name: str
    type: FieldType
    # Text choices, by their folded spelling.
    choices: dict[str, str]
    # The column's decimal mark or date order.
    way: str = ""


class Plan(msgspec.Struct):
    format: FileFormat
    # Whether the records are whole cases, as an export has them, and not just data.
    whole: bool
    columns: list[str]
    title_column: str
    key_columns: list[str]
    targets: dict[str, Target]
    time_zone: str
    delimiter: str | None
    # The most cells that any row has beyond the header.
    surplus: int
    # Set if the file is another product's. Its rows then have their own titles and keys, unless columns are chosen.
    origin: Origin | None = None

    def case(self, record: Record, schema: JsonObject | None) -> NewCase:
        if record.fault:
            raise BadRow(record.fault)
        origin = self.origin
        given = origin.unpack(record.values) if origin else unpack(record.values, self.format, whole=self.whole)
        data = self._typed(given["data"])
        fields = given | {"data": data}
        cells = data | {name: record.values[name] for name in origin.headers.values()} if origin else data
        if self.title_column and not (self.whole and self.title_column == "title"):
            fields["title"] = clip(
                " ".join(self._cell("title", self.title_column, given, cells).split()), limits.TITLE_CHARS
            )
        if self.key_columns and not (self.whole and self.key_columns == ["key"]):
            fields["key"] = join_key([self._cell("key", column, given, cells) for column in self.key_columns])
        try:
            case = (CarriedCase if origin else NewCase).model_validate(fields)
        except ValidationError as error:
            if column := next((name for name, cell in data.items() if isinstance(cell, str) and "\0" in cell), None):
                raise BadRow(f"In {quoted(column)}: {UNSTORABLE}") from None
            path, message = next(faults(NewCase, error))
            raise BadRow(storable(f"Its {clip(str(path[0]), 60)} is refused. {message}")) from None
        if wrong := list(data_faults(schema, data).items()):
            raise BadRow(" ".join(f"In {quoted(name)}: {messages[0]}" for name, messages in wrong[:MOST_FAULTS]))
        return case

    def _cell(self, role: str, column: str, given: JsonObject, data: JsonObject) -> str:
        """As typed, so that a key is the same however the file writes its dates."""
        if self.whole and column in case_table.KEPT:
            value = given.get(column)
        elif column in self.targets and column not in data:
            value = data.get(self.targets[column].name)
        else:
            value = data.get(column)
        if isinstance(value, dict | list):
            raise BadRow(f"Its {role} cannot come from {quoted(column)}, which holds a list or an object.")
        if not (text := spell(value).strip()):
            raise BadRow(f"This row has no {role}. Fill in its {quoted(column)} cell.")
        return text

    def _typed(self, values: JsonObject) -> JsonObject:
        are_cells = self.format in ("csv", "xlsx") and not (self.whole or (self.origin and self.origin.has_typed_data))
        data: JsonObject = {}
        for column, value in values.items():
            if (target := self.targets.get(column)) is None:
                data[column] = spell(value) if are_cells else value
                continue
            # A blank cell gives the field no value, which is for the schema to allow or not.
            if isinstance(value, str) and not value.strip() and (are_cells or target.type in _EXAMPLES):
                continue
            name = column if target.name in values or target.name in data else target.name
            try:
                data[name] = _read(value, target, self.time_zone, is_cell=are_cells) if name == target.name else value
            except BadRow as fault:
                raise BadRow(f"In {quoted(column)}: {quoted(spell(value))} {fault}") from None
        return data


def unpack(values: JsonObject, format: FileFormat, *, whole: bool) -> JsonObject:
    """A record's `data`, and whatever else it says of its case."""
    if not whole:
        return {"data": values}
    if format in ("csv", "xlsx"):
        try:
            return case_table.read_row(values)
        except ValueError as error:
            raise BadRow(storable(str(error))) from None
    if not isinstance(data := values.get("data") or {}, dict):
        raise BadRow("Its data must be an object of named fields.")
    return {name: value for name, value in values.items() if name not in case_table.TOLD} | {"data": data}


def join_key(parts: list[str]) -> str:
    """Escaped, so that different parts never make one key."""
    return parts[0] if len(parts) == 1 else "|".join(part.replace("\\", "\\\\").replace("|", "\\|") for part in parts)


def _read(value: Any, target: Target, zone: str, *, is_cell: bool) -> Any:
    if value is None or isinstance(value, bool | dict | list):
        return value
    text = spell(value)
    typed: Any = None
    match target.type:
        case "text":
            return text if text in target.choices.values() else target.choices.get(fold(text), text)
        case "other":
            with suppress(ValueError):
                if is_cell and text.lstrip()[:1] in "[{":
                    return jsontext.read_untrusted(text.encode(), unique_names=True)
            return value
        case "boolean":
            typed = read_boolean(text)
        case "number" | "integer" if not (is_cell or isinstance(value, str)):
            return value
        case "number" | "integer":
            typed = read_number(value, target.way) if isinstance(value, str) else Number(text)
            if typed is not None and target.type == "integer":
                typed = int(typed) if typed.adjusted() < 100 and typed == typed.to_integral_value() else None
        case _ if moment := read_moment(text, target.way):
            typed = spell_date(moment) if target.type == "date" else spell_time(moment, text, zone)
    if typed is None:
        raise BadRow(f"is not {_EXAMPLES[target.type]}.")
    return typed
