"""The fenced samples of the README and the docs."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$", re.DOTALL | re.MULTILINE)


class Sample(NamedTuple):
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def _read(page):
    text = page.read_text()
    for found in FENCED.finditer(text):
        yield Sample(page.name, text.count("\n", 0, found.start()) + 1, found[2].strip(), textwrap.dedent(found[3]))


SAMPLES = [sample for page in PAGES for sample in _read(page)]


def samples(page, language, holding=""):
    return [each for each in SAMPLES if (each.page, each.language) == (page, language) and holding in each.text]
