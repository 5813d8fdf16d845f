import pytest

from casework.intake.decoding import ENCODINGS
from casework.intake.options import ImportOptions
from core import limits
from core.validation import parse
from tests.intake.files import read, refusal

CLEAN = 'ref,name,amount\nA1,Müller,"1,50"\nA2,Lee,"2,75"\n'
SEMICOLONS = "ref;name;amount\nA1;Müller;1,50\nA2;Lee;2,75\n"
DATA = [{"ref": "A1", "name": "Müller", "amount": "1,50"}, {"ref": "A2", "name": "Lee", "amount": "2,75"}]


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line break": CLEAN.rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "semicolons": SEMICOLONS,
    "pipes": SEMICOLONS.replace(";", "|"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "blank rows": "\n;;\n" + SEMICOLONS.replace("A2", " \n;;\nA2") + ";;\n\n",
    "empty last columns": SEMICOLONS.replace("\n", ";;\n"),
    "empty first column": ";ref;name;amount\n;A1;Müller;1,50\n;A2;Lee;2,75\n",
    "title": "Open orders\n\n" + CLEAN,
    "padded title": "Open orders;;\n;;\n" + SEMICOLONS,
    "titles with commas": "Orders, March\nBy Ann, Finance\n\n" + SEMICOLONS,
    "typed with spaces": 'ref, "name", amount\nA1, Müller, "1,50"\nA2, Lee, "2,75"\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(form):
    assert read(SAVED_AS[form]) == DATA


@pytest.mark.parametrize("title", ["Open orders\n", "Orders, March\n", "Exported,today\n", "Orders, March, 2027\n\n"])
def test_an_unclear_title_is_asked_about_and_the_header_line_settles_it(title):
    assert refusal(title + CLEAN).startswith("header_line: ")
    assert read(title + CLEAN, header_line=str(title.count("\n") + 1)) == DATA


def test_a_named_column_shows_which_line_is_the_header():
    assert read("Open orders\n" + CLEAN, key_column=["ref"]) == DATA


def test_a_cell_that_says_title_is_not_taken_for_the_header():
    assert read("field,type\ntitle,text\n") == [{"field": "title", "type": "text"}]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("title", ["Smith,John", "Doe,Jane"]),
        ("message", ["Hello, world", "Plain", "One; two", "Also plain", "Well, well, well"]),
    ],
)
def test_one_column_keeps_its_commas_and_semicolons(header, cells):
    assert read("\n".join([header, *cells])) == [{header: cell} for cell in cells]


def test_one_column_that_could_be_a_titled_table_is_asked_about():
    content = "name\nSmith,John\nDoe,Jane\n"
    assert '"none" for one column' in refusal(content)
    assert read(content, "title", delimiter="none") == ["Smith,John", "Doe,Jane"]


@pytest.mark.parametrize(
    ("content", "options", "field", "words"),
    [
        ("", {}, "file", "empty"),
        ("a,b\n", {}, "file", "no rows"),
        ("a,b,a\nx,y,z\n", {}, "file", 'columns 1 and 3 "a"'),
        ("title,,c\nx,,z\nx,y,z\n", {}, "file", 'no name for column 2, which holds "y" on line 3'),
        ("a,b,\nx,y,z\n", {}, "header_line", "give every column a name"),
        ("A1,20.50\nA2,7\n", {}, "header_line", "looks like data"),
        ("a\0,b\nx,y\n".rjust(20), {}, "file", "NUL"),
        ('a,b\nx,y\nx,"open\nx,y\n', {}, "file", "line 3 has a quote"),
        ('a,b\nx,"open\nx,"y"\n', {}, "file", "line 2 has a quote"),
        ('"a,b\nx,y\n', {}, "file", "line 1 has a quote"),
        ('a,"b\nx,y\n', {}, "file", "line 1 has a quote"),
        ('"a,b"\n"x,y"\n', {}, "delimiter", "single column"),
        ("a;b,c\nx;y,z\n", {}, "delimiter", "comma or by semicolon"),
        ("a;b\nx;y\n", {"delimiter": ","}, "delimiter", "single column"),
        (SEMICOLONS, {"delimiter": ","}, "header_line", "choose the delimiter"),
        (b"PK\x03\x04\x14\x00\xff", {}, "file", "damaged"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", {}, "file", "Excel workbook"),
        (CLEAN, {"key_column": ["reff"]}, "key_column", 'Did you mean "ref"?'),
        ("ab,AB\nx,y\n", {"title_column": "Ab"}, "title_column", "Type it exactly"),
        (CLEAN, {"header_line": "9"}, "header_line", "nothing on line 9"),
        (CLEAN, {"header_line": "0"}, "header_line", "at least 1"),
        (CLEAN, {"delimiter": '"'}, "delimiter", "one character"),
        (CLEAN, {"encoding": "unicode_escape"}, "encoding", "not an encoding"),
        (CLEAN, {"encoding": "zlib"}, "encoding", "not an encoding"),
        (CLEAN.encode("utf-16")[:-1], {}, "encoding", "Line 3"),
        (b"title\nok\n\xed\xa0\x80\n", {}, "encoding", "Line 3"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(content, options, field, words):
    detail = refusal(content, **options)
    assert detail.startswith(f"{field}: ")
    assert words in detail


@pytest.mark.parametrize("encoding", [*ENCODINGS, "CP1252", "latin1", "utf-8-sig"])
def test_every_offered_encoding_and_its_other_names_work(encoding):
    assert read("title\nHello\n".encode(encoding), "title", encoding=encoding) == ["Hello"]


def test_blank_options_are_not_given_but_a_tab_is():
    assert (
        parse(ImportOptions, dict.fromkeys(ImportOptions.model_fields, " ") | {"key_column": [" "]}) == ImportOptions()
    )
    assert parse(ImportOptions, {"delimiter": "\t"}) == parse(ImportOptions, {"delimiter": "Tab"}) != ImportOptions()


def test_the_title_is_the_chosen_column_or_one_named_title_or_the_first():
    assert read("a, TITLE ,Subject\nx,y,z\n", "title", title_column=" subject ") == ["z"]
    assert read("a, TITLE ,Subject\nx,y,z\n", "title") == ["y"]
    assert read("a,b\nx,y\n", "title") == ["x"]


def test_only_the_title_is_tidied_and_clipped():
    cell = " two\r\n lines\u2028" + "x" * 200_000
    [title] = read(f'title\n"{cell}"\n', "title")
    assert (title[:11], title[-1], len(title)) == ("two lines x", "…", limits.TITLE_CHARS)
    assert read(f'title\n"{cell}"\n') == [{"title": cell}]


def test_a_short_row_has_empty_cells():
    assert read("a,b,c\nx,y,z\nx\n")[1] == {"a": "x", "b": "", "c": ""}


def test_a_repeated_header_and_a_closing_total_are_rejected():
    *titles, repeated, (line, total) = read("name,sum\nTotal,1\nLee,2\nname,sum\nTotal,3\n", "title")
    assert (titles, repeated) == (["Total", "Lee"], (4, "This row repeats the header."))
    assert (line, "looks like a total" in total) == (5, True)


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("IMPORT_BYTES", 10, "MB"),
        ("IMPORT_ROWS", 1, "at most 1 rows"),
        ("IMPORT_LINES", 2, "at most 2 lines"),
        ("IMPORT_COLUMNS", 2, "has 3 columns"),
        ("IMPORT_ROW_CELLS", 2, "Line 1 has 3 cells"),
        ("IMPORT_ROW_CHARS", 16, "line 2 runs on"),
    ],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, value, words):
    monkeypatch.setattr(limits, limit, value)
    assert words in refusal(CLEAN)


@pytest.mark.parametrize(
    "name",
    ["Müller €", "Größe 20 m²", "José Peña", "François", "O’Brien – „Süd“", "£5", "São Tomé", "§ 5, 20°C", "Åre"],
)
def test_windows_1252_is_read_unasked_where_nothing_speaks_against_it(name):
    assert read(f"ref;name\r\nA1;{name}\r\n".encode("cp1252"))[0]["name"] == name


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "windows-1250") for name in ("Wałęsa", "Nováček", "Dvořák", "Gdańsk", "Győr", "Bălan")),
        *((name, "mac-roman") for name in ("Müller", "García", "López", "Peña", "Straße", "Äpfel", "José")),
        *((name, "cp850") for name in ("Müller", "Jäger", "Köln", "Málaga", "Straße")),
        ("Иван", "windows-1251"),
        ("да", "windows-1251"),
        ("Νίκος", "windows-1253"),
        ("Şahin", "windows-1254"),
        ("Jānis", "windows-1257"),
        ("山田", "cp932"),
        ("王", "gb18030"),
        ("5 €", "iso-8859-15"),
        ("Hélène", "windows-1252"),
    ],
)
def test_text_that_may_be_in_another_encoding_gets_a_question(name, encoding):
    content = f"ref;name\r\nA0;Lee\r\nA1;{name}\r\n".encode(encoding)
    assert refusal(content).startswith("encoding: Which encoding is this file in? Line 3")
    assert read(content, encoding=encoding)[1]["name"] == name


def test_a_file_that_mixes_encodings_is_not_garbled():
    assert "Line 2" in refusal("name\nMüller\n".encode() + "Jäger\n".encode("cp1252"))


def test_a_byte_order_mark_overrules_the_chosen_encoding():
    assert read(CLEAN.encode("utf-8-sig"), encoding="windows-1252") == DATA


@pytest.mark.parametrize(
    "row",
    [
        "Subtotal;;4,25",
        ";Zwischensumme;4,25 €",
        "North Total;;4,25",
        "Summe Nord;;4,25",
        "Gesamtergebnis;2;4,25",
        "Page 1 of 2",
        "Erstellt am 31.12.2026;;",
        "(2 rows)",
        ";;\nAll amounts include tax",
    ],
)
@pytest.mark.parametrize("after", ["", "A3;Kim;1\n"])
def test_totals_and_notes_are_rejected_wherever_they_stand_unless_they_are_wanted(row, after):
    content = f"{SEMICOLONS}{row}\n{after}"
    outcomes = read(content)
    assert "This row looks like a" in outcomes.pop(2)[1]
    assert [data["ref"] for data in outcomes] == ["A1", "A2", "A3"][: len(outcomes)]
    assert "looks like" not in str(read(content, footers="keep"))


@pytest.mark.parametrize("row", ["Total;Paris;4", "Total Energies;5;4", "A3;;", "Summer sale;;4", "Total recall;;"])
def test_a_case_that_only_resembles_a_total_is_kept(row):
    assert read(f"{SEMICOLONS}{row}\n", "title")[2] == row.partition(";")[0]


def test_different_parts_never_make_one_key():
    keys = read("a,b\nx|y,z\nx,y|z\nx\\,|y\n x ,y\n", "key", key_column=["a", "B"], delimiter=",")
    assert (len(set(keys)), keys[-1]) == (4, "x|y")
