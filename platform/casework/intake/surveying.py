"""One pass over a whole file, which ends with its plan or with a question."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from casework.exporting.case_table import KEPT, TOLD, TYPES_COLUMN
from casework.intake.elsewhere.origins import Recognition
from casework.intake.notations import NOTATIONS, Evidence
from casework.intake.options import ImportOptions
from casework.intake.plans import Plan, Target, unpack
from casework.intake.rows import DEFAULT_TITLE, BadRow, Record, fold, pick, quoted, too_large
from casework.intake.sources import Source
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import storable
from queues.schemas import Field, fields_of


def _loosely(name: str) -> str:
    """So that the header "Due Date" finds the field due_date."""
    return re.sub(r"[ _-]", "", fold(name))


class Survey:
    def __init__(
        self, file: IO[bytes], name: str, options: ImportOptions, schema: JsonObject | None, zone: str
    ) -> None:
        self.options, self.zone = options, zone
        self.fields = fields_of(schema)
        self.source = Source(file, name, options, [each for field in self.fields for each in (field.name, field.title)])
        self.rows = self.surplus = 0
        self.first_fault = ""
        self.whole: bool | None = None
        self.recognition: Recognition | None = None
        # The data's columns so far, each with the field that it fills.
        self.columns: dict[str, Field | None] = {}
        self.evidence: dict[str, Evidence] = {}
        self._by_name = {field.name: field for field in self.fields}
        self._by_likeness = {_loosely(field.title): field for field in reversed(self.fields)}
        self._by_likeness |= {_loosely(field.name): field for field in reversed(self.fields)}

    @property
    def choices(self) -> list[str]:
        """The columns that a title or key can come from."""
        names = [*(KEPT[:2] if self.whole else ()), *(self.columns or self.source.columns)]
        if self.recognition:
            names = [*self.recognition.naming_columns, *self.columns]
        return [name for name in dict.fromkeys(names) if name.strip() and name == storable(name)]

    def records(self) -> Iterator[Record]:
        for record in self.source.records():
            self.rows += 1
            if self.rows > limits.IMPORT_ROWS:
                raise too_large(f"{limits.IMPORT_ROWS:,} rows")
            self.surplus = max(self.surplus, len(record.surplus))
            if record.fault:
                self.first_fault = self.first_fault or f"Line {record.line:,}: {record.fault}"
            else:
                with suppress(BadRow):
                    self._see(record)
            yield record

    def _see(self, record: Record) -> None:
        assert self.source.format
        if self.whole is None:
            self.whole = self._is_whole(record.values)
            self.recognition = None if self.whole else Recognition.of(self.source.columns, self.options, self.zone)
        if self.recognition:
            data = self.recognition.see(record)
        else:
            data = unpack(record.values, self.source.format, whole=self.whole)["data"]
        if not data.keys() <= self.columns.keys():
            for column in data:
                self._add(column)
        for column, evidence in self.evidence.items():
            if isinstance(cell := data.get(column), str):
                evidence.see(record.line, cell)

    def _is_whole(self, values: JsonObject) -> bool:
        if self.source.columns:
            return TYPES_COLUMN in values
        return "title" in values and isinstance(values.get("data"), dict) and values.keys() <= {*KEPT, *TOLD, "data"}

    def _add(self, column: str) -> None:
        if column in self.columns or len(self.columns) > 2 * limits.IMPORT_COLUMNS:
            return
        self.columns[column] = field = self._by_name.get(column) or self._by_likeness.get(_loosely(column))
        if field and field.type in NOTATIONS:
            self.evidence[column] = Evidence(column, NOTATIONS[field.type])

    def plan(self) -> Plan:
        """Once `records` has been read to its end."""
        source = self.source
        assert source.format
        for column in () if self.whole or self.recognition else source.columns:
            self._add(column)
        if not self.rows and source.header_line:
            message = f"There are no rows under the column names on line {source.header_line:,}. Add some."
            raise Invalid.field("file", message)
        if not self.choices:
            message = 'The file holds no valid object with fields. It needs one for each case, as in [{"title": "A"}].'
            raise Invalid.field("file", f"{message} {self.first_fault}".strip(), code="malformed_json")
        self._require_fields()
        return Plan(
            format=source.format,
            whole=bool(self.whole),
            columns=source.columns,
            title_column=self._title_column(),
            key_columns=list(dict.fromkeys(self._pick("key_column", typed) for typed in self.options.key_column)),
            targets={column: self._target(column, field) for column, field in self.columns.items() if field},
            time_zone=self.zone,
            delimiter=source.delimiter,
            surplus=self.surplus,
            origin=self.recognition.settled() if self.recognition else None,
        )

    def _require_fields(self) -> None:
        filled = {field.name for field in self.columns.values() if field}
        if missing := [quoted(field.name) for field in self.fields if field.required and field.name not in filled]:
            message = f"The queue's schema requires {', '.join(missing[:10])}, but the file has no such column."
            raise Invalid.field("file", f"{message} Add it, or rename the one that is meant.", code="missing_column")

    def _title_column(self) -> str:
        if self.options.title_column:
            return self._pick("title_column", self.options.title_column)
        if self.recognition:
            return ""
        return next((name for name in self.choices if fold(name) == DEFAULT_TITLE), self.choices[0])

    def _pick(self, option: str, typed: str) -> str:
        """By its header, or by the name of the field that it fills."""
        filling = [column for column, field in self.columns.items() if field and field.name == typed]
        return filling[0] if filling and typed not in self.choices else pick(option, typed, self.choices)

    def _target(self, column: str, field: Field) -> Target:
        evidence = self.evidence.get(column)
        way = evidence.way(getattr(self.options, evidence.notation.option)) if evidence else ""
        return Target(
            field.name, field.type, {fold(each): each for each in field.choices if isinstance(each, str)}, way
        )
