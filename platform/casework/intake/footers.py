"""Tells the rows that only sum up or annotate a table from those that are cases."""

import re

from casework.intake.headers import is_value
from casework.intake.rows import fold

_SUM = (
    r"(?:(?:grand|sub|sous)[ -]?)?tota(?:ls?|le|al|ux)(?: général| general)?|sum|(?:zwischen|gesamt|end)?summe"
    r"|(?:ins)?gesamt(?:betrag)?|(?:teil|gesamt)?ergebnis|übertrag|(?:sub|eind)totaal|somme|suma|razem|celkem|итого|合计|合計"
)
_TOTAL = re.compile(rf"[-=* ]*(?:{_SUM})[-=*:. ]*")
# As Excel's Subtotal command writes them: "North Total", "Summe Nord".
_NAMED_TOTAL = re.compile(rf"(?:{_SUM})[: ].*|.* (?:{_SUM}):?")
_NOTE = re.compile(
    r"(?:generated|exported|printed|erstellt|exportiert|gedruckt) (?:on|at|by|from|am|von|\d).*"
    r"|end of (?:report|file|data)"
    r"|(?:source|quelle|stand|note|generated|exported):.*|(?:page|seite) \d+(?: ?(?:of|von|/) ?\d+)?"
    r"|\(?[\d.,]+ (?:rows?|records?|zeilen|datensätze)\b.*|```|[-=_*]{3,}|# .*"
)
_CURRENCY = re.compile(r"[A-Z]{3}|[$€£]|[-+]?[$€£]? ?\d[\d.,' \xa0]*(?:[$€£]|[A-Z]{3})?")
_KEEP = 'If it is a case, import it with footers set to "keep".'


class Footers:
    """Shown each row under the header in order, and told of blank ones by `after_gap`."""

    def __init__(self, width: int, *, from_the_top: bool) -> None:
        # No total comes before the first case, unless the file is what an import rejected.
        self.from_the_top = from_the_top
        self.width = width
        # The fewest filled cells in any case so far.
        self.fewest = width
        self.cases = self.cases_after_gaps = 0
        self.after_gap = False

    def fault(self, cells: list[str]) -> str:
        filled = [cell for cell in cells if cell.strip()]
        if filled and self._is_total(filled):
            return f"This row looks like a total. {_KEEP}"
        if len(filled) == 1 and self._is_note(filled[0]):
            return f"This row looks like a footer or a note. {_KEEP}"
        self.fewest = min(self.fewest, len(filled))
        self.cases += 1
        self.cases_after_gaps += self.after_gap
        self.after_gap = False
        return ""

    def _is_total(self, filled: list[str]) -> bool:
        sparse = len(filled) < self.width
        if not (sparse or self.cases or not self.from_the_top) or len(filled[0]) > 200:
            return False
        label = fold(filled[0])
        if not (_TOTAL.fullmatch(label) or (len(filled) < self.fewest and _NAMED_TOTAL.fullmatch(label))):
            return False
        figures = all(is_value(cell) or _CURRENCY.fullmatch(cell.strip()) for cell in filled[1:])
        return figures and (len(filled) > 1 or bool(_TOTAL.fullmatch(label)) or bool(re.search(r":\s*\d", label)))

    def _is_note(self, cell: str) -> bool:
        set_apart = self.after_gap and self.cases_after_gaps * 2 < self.cases
        return cell == "```" or (self.fewest > 1 and (set_apart or bool(_NOTE.fullmatch(fold(cell[:200])))))
