import random
from contextlib import suppress
from datetime import date, datetime, time

import pytest

from casework.intake import xlsx_parts
from core import limits
from core.errors import Invalid
from tests.intake.files import altered, read, refusal, workbook

SIMPLE = workbook(["ref", "n"], ["A1", 7])


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_cells_become_the_text_that_they_stand_for(options):
    cells = [
        ("007", "007"),
        (42, "42"),
        (0.1 + 0.2, "0.3"),
        (1e-7, "0.0000001"),
        (123456789012345, "123456789012345"),
        ((10.5, "#,##0.00 [$€-407]"), "10.50"),
        ((1.005, "0.00"), "1.005"),
        ((0.19, "0.00%"), "0.19"),
        ((3, '0 "days"'), "3"),
        ((1067, "00000"), "01067"),
        ((date(2026, 12, 31), 14), "2026-12-31"),
        ((datetime.fromisoformat("2026-02-01 09:30"), "dd.mm.yyyy hh:mm"), "2026-02-01T09:30:00"),
        ((time(9, 30), "hh:mm"), "09:30:00"),
        (True, "TRUE"),
        (" a\r\nb\x01_x0041_ 😀", " a\r\nb\x01_x0041_ 😀"),
        (None, ""),
    ]
    content = workbook([f"c{n}" for n in range(len(cells))], [cell for cell, _ in cells], options=options)
    assert list(read(content)[0].values()) == [text for _, text in cells]


def test_a_title_gaps_and_a_total_are_handled_as_in_a_csv_file():
    content = workbook([None, "Open orders"], [], [None, "ref", "n"], [None, "A1", 7], [], [None, "Total", 7])
    case, (line, fault) = read(content)
    assert (case, line, "a total" in fault) == ({"ref": "A1", "n": "7"}, 6, True)


def test_several_sheets_get_a_question_but_empty_and_hidden_ones_do_not():
    other = [["name"], ["Lee"]]
    assert read(workbook(["ref"], ["A1"], Empty=[], Notes=other, Remark=[["Checked"]], Hidden=other), "title") == ["A1"]
    two = workbook(["ref"], ["A1"], People=other)
    assert refusal(two) == 'sheet: Which sheet holds the cases? Choose from "Cases", "People".'
    assert read(two, "title", sheet="people") == ["Lee"]
    assert 'Did you mean "People"?' in refusal(two, sheet="Peopel")


def test_a_formula_gives_its_result_and_one_without_rejects_its_row():
    assert read(altered(SIMPLE, b"<v>7</v>", b"<f>3+4</f><v>7</v>"))[0]["n"] == "7"
    [(line, fault)] = read(altered(SIMPLE, b"<v>7</v>", b"<f>3+4</f><v></v>"))
    assert (line, "formula in B2" in fault) == (2, True)


def test_a_long_sheet_is_read_whole():
    titles = [f"Row {n}" for n in range(5_000)]
    assert read(workbook(["title"], *([title] for title in titles)), "title") == titles


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"<v>7</v>", b"<v>seven</v>"),
        (b"<v>7</v>", b"<v>inf</v>"),
        (b"<v>2</v>", b"<v>99</v>"),
        (b'r="B2"', b'r="ZZZZZZ2"'),
        (b"</sheetData>", b""),
        (b"<sst ", b'<!DOCTYPE sst [<!ENTITY a "b">]><sst '),
    ],
)
def test_a_damaged_workbook_is_refused(old, new):
    assert "damaged" in refusal(altered(SIMPLE, old, new))


def test_no_flipped_byte_causes_a_crash():
    chance = random.Random(1)
    for _ in range(300):
        content = bytearray(SIMPLE)
        content[chance.randrange(4, len(content))] = chance.randrange(256)
        with suppress(Invalid):
            assert read(bytes(content)) == [{"ref": "A1", "n": "7"}]


def test_a_small_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    swollen = altered(SIMPLE, b">A1<", b">" + b"x" * 9 * limits.MEGABYTE + b"<")
    assert "in one row" in refusal(swollen)
    monkeypatch.setattr(xlsx_parts, "UNPACKED_BYTES", limits.MEGABYTE)
    assert "1 MB once unpacked" in refusal(swollen)
