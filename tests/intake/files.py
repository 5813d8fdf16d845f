"""Makes files, and reads them with no database."""

import io
import zipfile

import pytest
import xlsxwriter

from casework.intake.options import ImportOptions
from casework.intake.previewing import outcome_of
from casework.intake.surveying import Survey
from core.errors import Invalid
from core.validation import parse


def read(content, field="data", *, schema=None, name="cases", **options):
    """That field of each row's case, or the line and reason of its rejection."""
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    survey = Survey(file, name, parse(ImportOptions, options), schema, "Europe/Berlin")
    records, plan = list(survey.records()), survey.plan()
    outcomes = (outcome_of(record, plan, schema) for record in records)
    return [getattr(case, field) if case else (line, fault) for line, case, fault in outcomes]


def refusal(content, **options):
    with pytest.raises(Invalid) as raised:
        read(content, **options)
    return raised.value.detail


def workbook(*rows, options=None, **other_sheets):
    """A cell may be a value and its number format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        for name, table in ({"Cases": rows} | other_sheets).items():
            sheet = book.add_worksheet(name)
            if name == "Hidden":
                sheet.hide()
            for line, row in enumerate(table):
                for place, cell in enumerate(row):
                    value, style = cell if isinstance(cell, tuple) else (cell, None)
                    sheet.write(line, place, value, style and book.add_format({"num_format": style}))
    return file.getvalue()


def altered(content, old, new):
    """The workbook, with a change to its XML."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as after:
        assert any(old in before.read(name) for name in before.namelist())
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return file.getvalue()
