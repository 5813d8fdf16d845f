"""What the preview page shows: the choices that this file offers, and the cases that they make."""

from collections.abc import Iterable, Iterator

from django import forms
from django.forms import BoundField
from django.http import QueryDict

from casework.exporting.cells import spell
from casework.intake.decoding import ENCODINGS
from casework.intake.drafts import file_of
from casework.intake.models import Import
from casework.intake.options import DELIMITERS, ImportOptions, delimiter_name, read_options
from casework.intake.previewing import preview_import
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip
from workspaces.actor import Actor

SHOWN_COLUMNS = 40
SHOWN_CHARS = 120
_MAIN = ("sheet", "title_column", "key_column")


def _select(label: str, choices: Iterable[tuple[str, str]], unchosen: str) -> forms.Field:
    return forms.CharField(label=label, required=False, widget=forms.Select(choices=[("", unchosen), *choices]))


def _found(what: object) -> str:
    return f"Detected: {what}" if what else "Detect"


class PreviewSheet:
    def __init__(self, actor: Actor, draft: Import, given: QueryDict) -> None:
        refusal = None
        try:
            options = read_options(given, ignoring=tuple(given.keys() - ImportOptions.model_fields.keys()))
        except Invalid as invalid:
            options, refusal = ImportOptions(), invalid
        with file_of(draft) as file:
            self.preview = preview_import(
                actor=actor, queue=draft.queue, file_name=draft.file_name, file=file, options=options
            )
        self.options, self.question = options, refusal or self.preview.question
        self.plan = None if self.question else self.preview.plan
        self.form = forms.Form(given, auto_id="start-%s")
        self.form.fields = dict(self._fields())
        asked = self.question.errors if self.question else {}
        self.faults = [
            message for name, messages in asked.items() if name not in self.form.fields for message in messages
        ]
        for name in asked.keys() & self.form.fields.keys():
            self.form.add_error(name, asked[name])
        # What was asked or answered stays in sight.
        main = ("sheet",) if self.preview.survey.recognition else _MAIN
        self.in_sight = {*main, *asked, *(name for name in self.form.fields if given.get(name))}

    def _fields(self) -> Iterator[tuple[str, forms.Field]]:
        survey, source, options = self.preview.survey, self.preview.survey.source, self.options
        if len(source.sheets) > 1 or (source.sheets and not source.sheet):
            label = "Sheet" if source.format == "xlsx" else "List"
            yield "sheet", _select(label, ((name, name) for name in source.sheets), "Choose")
        if columns := [(name, clip(name, 60)) for name in survey.choices]:
            default = _found(self.plan and not options.title_column and clip(self.plan.title_column, 60))
            yield "title_column", _select("Title column", columns, default)
            widget = forms.CheckboxSelectMultiple(choices=columns)
            yield "key_column", forms.Field(label="Key columns", required=False, widget=widget)
        if source.format != "xlsx":
            found = not options.encoding and ENCODINGS.get(source.encoding or "")
            yield "encoding", _select("Encoding", ENCODINGS.items(), _found(found))
        if source.format == "csv":
            default = _found(not options.delimiter and delimiter_name(source.delimiter))
            yield "delimiter", _select("Delimiter", ((name, name.title()) for name in DELIMITERS), default)
        if source.format in ("csv", "xlsx"):
            attributes = {"inputmode": "numeric", "placeholder": _found(not options.header_line and source.header_line)}
            yield "header_line", forms.Field(required=False, widget=forms.TextInput(attributes))
            yield "footers", _select("Totals and footers", [("keep", "Import them as cases")], "Reject them")
            recognition = survey.recognition
            origins = [("duvo", "Duvo"), ("uipath", "UiPath"), ("none", "No other product")]
            yield (
                "origin",
                _select("Comes from", origins, _found(recognition and not options.origin and recognition.origin.name)),
            )
        in_use = {evidence.notation.option for evidence in survey.evidence.values()}
        if recognition := survey.recognition:
            in_use.add("date_order")
            if "reference" in recognition.origin.headers:
                references = [("unique", "Unique: a repeat is a duplicate"), ("shared", "Shared: each row is a case")]
                yield "references", _select("References", references, "Detect")
        if "decimal_mark" in in_use:
            marks = [("comma", "Comma, as in 1.234,50"), ("point", "Point, as in 1,234.50")]
            yield "decimal_mark", _select("Decimal mark", marks, "Detect")
        if "date_order" in in_use:
            orders = [("day_first", "Day first, as in 31/12/2030"), ("month_first", "Month first, as in 12/31/2030")]
            yield "date_order", _select("Date order", orders, "Detect")

    @property
    def main_fields(self) -> list[BoundField]:
        return [field for field in self.form if field.name in self.in_sight]

    @property
    def other_fields(self) -> list[BoundField]:
        return [field for field in self.form if field.name not in self.in_sight]

    @property
    def columns(self) -> list[JsonObject]:
        assert self.plan
        types = {target.name: target.type for target in self.plan.targets.values()}
        names = dict.fromkeys(name for each in self.preview.outcomes if each.case for name in each.case.data)
        return [{"name": name, "type": types.get(name)} for name in list(names)[:SHOWN_COLUMNS]]

    @property
    def has_keys(self) -> bool:
        return any(each.case and each.case.key for each in self.preview.outcomes)

    @property
    def rows(self) -> list[JsonObject]:
        names = [column["name"] for column in self.columns]
        return [
            {
                "line": line,
                "case": case,
                "fault": fault,
                "cells": case and [_show(case.data.get(name)) for name in names],
            }
            for line, case, fault in self.preview.outcomes
        ]


def _show(value: object) -> str:
    if isinstance(value, dict | list):
        return f"{len(value):,} {'field' if isinstance(value, dict) else 'item'}{'' if len(value) == 1 else 's'}"
    return ("Yes" if value else "No") if isinstance(value, bool) else clip(spell(value), SHOWN_CHARS)
