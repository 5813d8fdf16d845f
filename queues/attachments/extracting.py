"""A program that gets text or a picture out of a stranger's file. It needs no Django, and `reading` runs it.

It takes the file on standard input and a page number as its argument. It prints a line of JSON, then any picture or
scanned pages. The file's kind is told from its bytes, never from its name.
"""

import codecs
import io
import json
import logging
import resource
import sys
import warnings
from contextlib import suppress
from typing import Any

PAGE_CHARS = 40_000
PDF_PAGES = 50
SCANNED_PAGES = 10
SCAN_BYTES = 8 * 1024 * 1024
# A page with a picture and less text than this is a scan with a stamp or a page number.
SPARSE_CHARS = 20
PICTURE_SIDE = 2_000
PICTURE_BYTES = 3 * 1024 * 1024
PICTURE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP")
MEMORY_BYTES = 1024 * 1024 * 1024
CPU_SECONDS = 20

Extract = tuple[dict[str, Any], bytes]


class Unreadable(Exception):
    pass


def _place(page: int, last: int, pages: int) -> dict[str, int]:
    if page > pages:
        raise Unreadable(f"It has only {pages} page{'s' * (pages != 1)}.")
    return {"pages": pages} | ({"next_page": last + 1} if last < pages else {})


def _pdf(content: bytes, page: int) -> Extract:
    import pypdf

    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        count = len(pages)
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable("It is locked with a password.") from None
    texts: dict[int, str] = {}
    scanned: list[int] = []
    scan, writer = b"", pypdf.PdfWriter()
    for number in range(page, min(page + PDF_PAGES, count + 1)):
        sheet = pages[number - 1]
        text = sheet.extract_text().strip()
        if texts and sum(map(len, texts.values())) + len(text) > PAGE_CHARS:
            break
        if len(text) < SPARSE_CHARS and (sheet.images if text else sheet.get_contents() is not None):
            writer.add_page(sheet)
            writer.write(grown := io.BytesIO())
            if grown.tell() > SCAN_BYTES and not texts:
                raise Unreadable(f"Page {number} is a scan that is too large to show.")
            if grown.tell() > SCAN_BYTES or len(scanned) == SCANNED_PAGES:
                break
            scan, scanned = grown.getvalue(), [*scanned, number]
        texts[number] = text if len(text) <= PAGE_CHARS else f"{text[:PAGE_CHARS]} [The rest of this page is cut.]"
    facts = _place(page, max(texts, default=page), count)
    joined = "\n\n".join(f"[Page {number}]\n{text}" for number, text in texts.items() if text)
    return facts | {"text": joined} | ({"scanned_pages": scanned, "shown_as": "application/pdf"} if scan else {}), scan


def _picture(content: bytes, page: int) -> Extract | None:
    """Upright, and small enough for every provider."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        opened = Image.open(io.BytesIO(content), formats=PICTURE_FORMATS)
    except UnidentifiedImageError:
        return None
    facts = _place(page, page, getattr(opened, "n_frames", 1) if opened.format == "TIFF" else 1)
    opened.seek(page - 1)
    opened.draft(None, (PICTURE_SIDE, PICTURE_SIDE))
    picture = ImageOps.exif_transpose(opened).convert("RGBA")
    picture.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    if opened.format not in ("JPEG", "MPO"):
        picture.save(lossless := io.BytesIO(), "PNG")
        if lossless.tell() <= PICTURE_BYTES:
            return facts | {"shown_as": "image/png"}, lossless.getvalue()
    picture.save(lossy := io.BytesIO(), "JPEG", quality=85)
    return facts | {"shown_as": "image/jpeg"}, lossy.getvalue()


def _text(content: bytes, page: int) -> Extract:
    try:
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    if "\0" in text:
        raise Unreadable("It is not text, a PDF or an image.")
    facts = _place(page, page, max(1, -(-len(text) // PAGE_CHARS)))
    return facts | {"text": text[(page - 1) * PAGE_CHARS : page * PAGE_CHARS]}, b""


def extract(content: bytes, page: int) -> Extract:
    try:
        if content[:1024].lstrip(b"\0\t\r\n \xef\xbb\xbf").startswith(b"%PDF-"):
            return _pdf(content, page)
        # Text may begin with the letters that a bitmap does, but has no NUL.
        return (_picture(content, page) if b"\0" in content[:1024] else None) or _text(content, page)
    except Unreadable as refusal:
        return {"error": str(refusal)}, b""
    except Exception:
        return {"error": "It is damaged, or too large to open."}, b""


def main() -> None:
    for kind, most in (
        (resource.RLIMIT_AS, MEMORY_BYTES),
        (resource.RLIMIT_CPU, CPU_SECONDS),
        (resource.RLIMIT_CORE, 0),
    ):
        # macOS refuses a limit on memory.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, most))
    logging.disable()
    warnings.simplefilter("ignore")
    facts, shown = extract(sys.stdin.buffer.read(), int(sys.argv[1]))
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + shown)


if __name__ == "__main__":
    main()
