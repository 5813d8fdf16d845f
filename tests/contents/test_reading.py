import io

import pypdf
import pytest
from PIL import Image

from core.errors import Problem
from queues.attachments import reading
from queues.attachments.extracting import PAGE_CHARS, extract
from queues.attachments.models import Attachment
from tests.contents.samples import add_with, pdf, picture

LINE = "Invoice 4711 is due on the first of March."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_in_the_encodings_that_people_save(encoding):
    assert extract("BMW für 5 €".encode(encoding), 1) == ({"pages": 1, "text": "BMW für 5 €"}, b"")


def test_long_text_and_long_pdfs_come_in_pages():
    text, document = b"a" * PAGE_CHARS + b"end", pdf(LINE, "b" * (PAGE_CHARS - 10), LINE)

    assert extract(text, 1)[0]["next_page"] == 2
    assert extract(text, 2)[0] == {"pages": 2, "text": "end"}
    assert extract(document, 1)[0] == {"pages": 3, "next_page": 2, "text": f"[Page 1]\n{LINE}"}
    assert extract(document, 4)[0] == {"error": "It has only 3 pages."}


def test_only_the_scanned_pages_go_as_a_document_ten_at_a_time():
    facts, shown = extract(pdf(LINE, *[None] * 11), 1)

    assert (facts["scanned_pages"], facts["next_page"]) == (list(range(2, 12)), 12)
    assert len(pypdf.PdfReader(io.BytesIO(shown)).pages) == 10


def test_a_photo_is_turned_upright_and_made_small():
    exif = Image.Exif()
    exif[0x0112] = 6

    facts, shown = extract(picture("JPEG", (4_000, 3_000), exif=exif), 1)

    assert (facts["shown_as"], Image.open(io.BytesIO(shown)).size) == ("image/jpeg", (1_500, 2_000))


def test_a_fax_has_pages():
    fax = picture("TIFF", save_all=True, append_images=[Image.new("1", (8, 8))])

    assert extract(fax, 1)[0] == {"pages": 2, "next_page": 2, "shown_as": "image/png"}
    assert Image.open(io.BytesIO(extract(fax, 2)[1])).size == (8, 8)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"PK\3\4\0\0", "not text, a PDF or an image"),
        (b"%PDF-1.7 and no more", "damaged"),
        (picture()[:60], "damaged"),
        (pdf(LINE, password="secret"), "locked with a password"),
    ],
    ids=["zip", "pdf", "png", "locked"],
)
def test_what_cannot_be_read_says_why(content, why):
    assert why in extract(content, 1)[0]["error"]


def test_a_pdf_that_takes_for_ever_is_given_up(desk, monkeypatch):
    add_with(desk, {"slow.pdf": pdf(*[b"BT /F1 9 Tf (a) Tj ET " * 200_000] * 5)})
    monkeypatch.setattr(reading, "SECONDS", 0.5)

    with pytest.raises(Problem, match="too much time or memory"):
        reading.read_page(Attachment.objects.get(), 1)
