"""The words of an HTML body, with its lines, table rows and links."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "title", "template"}
_LINES = {"div", "li", "dt", "dd", "section", "article", "header", "footer", "address"}
_PARAGRAPHS = {"p", "table", "ul", "ol", "blockquote", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.unseen = self.link = ""
        self.preformatted = False
        # What is owed before the next words. Empty cells and blocks, which only lay a mail out, so add nothing.
        self.breaks, self.cells, self.space = 0, 0, ""
        self.cell_is_blank = self.row_has_words = False

    def _edge(self, tag: str) -> None:
        # Outlook wraps each cell's words in a paragraph, which must not break the row.
        if tag == "tr":
            self.breaks = 1 if self.row_has_words else max(self.breaks, 1)
            self.cell_is_blank = self.row_has_words = False
        elif tag == "table" or not self.cell_is_blank:
            self.breaks = max(self.breaks, 2 if tag in _PARAGRAPHS else int(tag in _LINES))

    def _write(self, words: str) -> None:
        gap = " |" * min(self.cells, 20) + " " if self.cells else self.space
        self.pieces += ["\n" * min(self.breaks, 2) or gap, words]
        self.row_has_words |= self.cell_is_blank
        self.breaks, self.cells, self.space, self.cell_is_blank = 0, 0, "", False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._edge(tag)
        self.breaks += tag == "br" and not self.cell_is_blank
        if tag in ("td", "th"):
            self.cell_is_blank = True
            if self.row_has_words:
                self.breaks, self.cells = 0, self.cells + 1
        self.preformatted |= tag == "pre"
        if tag in _UNSEEN:
            self.unseen = self.unseen or tag
        elif tag == "a":
            self.link = dict(attrs).get("href") or ""

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag)
        self.preformatted &= tag != "pre"
        if tag == self.unseen:
            self.unseen = ""
        elif tag == "a" and self.link.startswith("http") and self.pieces and self.pieces[-1] != self.link:
            self.pieces.append(f" <{self.link}>")
            self.link = ""

    def handle_data(self, data: str) -> None:
        if self.unseen:
            return
        if self.preformatted:
            self._write(data)
            return
        self.space = " " if data[:1].isspace() else self.space
        if words := re.sub(r"\s+", " ", data.strip()):
            self._write(words)
            self.space = " " if data[-1].isspace() else ""


def text_of_html(html: str) -> str:
    reader = _Reader()
    # The last tag flushes the text before it. `close` would too, but takes quadratic time over unclosed tags.
    reader.feed(html.replace("<![", "<!") + "<br>")
    return "".join(reader.pieces).strip()
