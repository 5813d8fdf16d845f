import re
from typing import NamedTuple

_ITEM = re.compile(r"(?:[-*•]|[0-9]{1,3}[.)])\s+(?:\[ \]\s+)?")
_BREAK = re.compile(rf"\n\s*\n|\n(?={_ITEM.pattern}|#)")


class Line(NamedTuple):
    # "step", "heading" or "text".
    kind: str
    text: str


def checklist(procedure: str) -> list[Line]:
    """A procedure's list items are its steps. Where it has none, its paragraphs are."""
    blocks = [block.strip() for block in _BREAK.split(procedure) if block.strip()]
    other = "text" if any(map(_ITEM.match, blocks)) else "step"
    lines = []
    for block in blocks:
        if re.match("#+ ", block):
            heading, _, block = block.partition("\n")
            lines.append(Line("heading", heading.lstrip("# ")))
        if item := _ITEM.match(block):
            # Numbers stay, since steps refer to one another by them.
            lines.append(Line("step", block if block[0].isdigit() else block[item.end() :]))
        elif block:
            lines.append(Line(other, block))
    return lines
