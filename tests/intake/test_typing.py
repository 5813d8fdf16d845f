from datetime import date

import pytest

from core import jsontext
from queues.schemas.fields import SCHEMA_OF
from tests.intake.files import read, refusal, workbook

INVOICE = {
    "properties": {
        "ref": {"type": "string"},
        "amount": {"type": "number", "minimum": 0, "title": "Betrag"},
        "due_date": SCHEMA_OF["date"],
        "level": {"enum": ["Gold", "Basic"]},
    },
    "required": ["amount"],
}


def column(kind, *cells, **options):
    content = "ref|v\n" + "".join(f"A|{cell}\n" for cell in cells)
    outcomes = read(content, schema={"properties": {"v": SCHEMA_OF[kind]}}, delimiter="|", **options)
    return [each[1] if isinstance(each, tuple) else jsontext.dumps(each.get("v")).strip('"') for each in outcomes]


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", {"1.234,50": "1234.50", "1.234": "1234", "7": "7", "-0,5": "-0.5", "": "null"}),
        ("number", {"1,234.50": "1234.50", "1.234": "1.234", ".5": "0.5", "1E5": "1E5", "12,34,567": "1234567"}),
        ("number", {"1 234,50 €": "1234.50", "12,00-": "-12.00", "(3,10)": "-3.10", "\u22124": "-4", "-€4": "-4"}),
        ("number", {"CHF 1'234.50": "1234.50", "0.125": "0.125", "9007199254740993": "9007199254740993"}),
        ("integer", {"007": "7", "1.000.000": "1000000", "5,00": "5", "\uff11\uff12": "12"}),
        ("boolean", {"Ja": "true", "NEIN": "false", " yes": "true", "0": "false", "WAHR": "true"}),
        ("date", {"01.02.2026": "2026-02-01", "1.2.26": "2026-02-01", "2026-03-04": "2026-03-04"}),
        ("date", {"01/02/2026": "2026-01-02", "12/31/2026 0:00": "2026-12-31"}),
        ("date", {"01/02/2026": "2026-02-01", "31/12/99": "1999-12-31"}),
        ("date", {"31-Dec-26": "2026-12-31", "March 1st, 2026": "2026-03-01", "1. März 2026": "2026-03-01"}),
        ("datetime", {"31.12.2026 9:30": "2026-12-31T09:30:00+01:00", "1.7.2026": "2026-07-01T00:00:00+02:00"}),
        (
            "datetime",
            {"12/31/2026 12:05 AM": "2026-12-31T00:05:00+01:00", "2026-01-01 9:00 UTC": "2026-01-01T09:00:00Z"},
        ),
        ("text", {"007": "007", "1,5": "1,5"}),
    ],
)
def test_a_column_is_read_the_way_its_cells_show(kind, cells):
    assert column(kind, *cells) == list(cells.values())


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *(("number", cell) for cell in ("NaN", "1,2,3", "12%", "1.23.4", "--4", "²")),
        *(("integer", cell) for cell in ("1,5", "1E999")),
        *(("date", cell) for cell in ("30.02.2026", "March 2026", "46000", "26-01-02", "2026-01-02 09:00")),
        *(("datetime", cell) for cell in ("2027-03-28 02:30", "2027-10-31 02:30", "2027-01-01 25:00")),
        ("boolean", "maybe"),
    ],
)
def test_a_cell_that_does_not_fit_rejects_its_row(kind, cell):
    assert column(kind, cell)[0].startswith(f'In "v": "{cell}" ')


@pytest.mark.parametrize(
    ("kind", "cell", "meanings", "option", "answers"),
    [
        ("number", "1.234", "1.234 or 1234", "decimal_mark", {"point": "1.234", "comma": "1234"}),
        (
            "date",
            "01/02/2026",
            "1 February 2026 or 2 January 2026",
            "date_order",
            {"day_first": "2026-02-01", "month_first": "2026-01-02"},
        ),
    ],
)
def test_a_column_that_reads_two_ways_gets_a_question(kind, cell, meanings, option, answers):
    question = refusal(f"ref;v\nA;\nB;{cell}\n", schema={"properties": {"v": SCHEMA_OF[kind]}})
    assert question.startswith(f'{option}: The column "v" has "{cell}" on line 3, which could be {meanings}.')
    assert {answer: column(kind, cell, **{option: answer})[0] for answer in answers} == answers


def test_a_column_that_mixes_ways_gets_a_question_and_one_slip_does_not_overrule_the_answer():
    assert 'both "1,5" on line 2 and "2.5" on line 3' in refusal("ref;amount\nA;1,5\nB;2.5\n", schema=INVOICE)
    assert column("number", "1.234", "2.5", decimal_mark="comma") == ["1234", 'In "v": "2.5" is not a number.']
    assert column("number", "2.5", decimal_mark="comma") == ["2.5"]


def test_every_format_gives_the_same_case():
    files = [
        b"REF;betrag;Due Date;Level;PLZ\r\n7;1.234,50;31.12.2026;gold;01067\r\n",
        workbook(
            ["Ref", "Amount", "DUE_DATE", "level", "PLZ"],
            [7, (1234.5, "0.00"), (date(2026, 12, 31), 14), "GOLD ", (1067, "00000")],
        ),
        '[{"ref": 7, "Amount": 1234.50, "due_date": "31 Dec 2026", "level": "Gold", "PLZ": "01067"}]',
    ]
    for content in files:
        expected = '[{"ref":"7","amount":1234.50,"due_date":"2026-12-31","level":"Gold","PLZ":"01067"}]'
        assert jsontext.dumps(read(content, schema=INVOICE)) == expected
        assert read(content, "key", schema=INVOICE, key_column=["ref", "due_date"]) == ["7|2026-12-31"]


def test_a_workbooks_number_is_never_in_doubt():
    [data] = read(workbook(["ref", "amount"], ["A", 1.234]), schema=INVOICE, decimal_mark="comma")
    assert str(data["amount"]) == "1.234"


def test_rows_that_fail_the_schema_are_rejected_by_line_and_field():
    faults = read("ref,amount,level\nA,-1,\nB,,\nC,1,Tin\n", schema=INVOICE)
    assert [(line, fault.split(":")[0]) for line, fault in faults] == [
        (2, 'In "amount"'),
        (3, 'In "amount"'),
        (4, 'In "level"'),
    ]


def test_a_file_without_a_required_column_is_refused():
    assert 'requires "amount"' in refusal("ref,sum\nA,1\n", schema=INVOICE)
