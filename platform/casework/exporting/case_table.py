"""A case as a row of a table, and back.

A cell cannot say whether it holds text, a number or nothing, so a last column does. It is empty for a case whose data
is all text, in the columns' order. Otherwise it lists the fields in their order, each as "text", as "json", or, for one
that has no column, as its value in a list.
"""

from collections.abc import Iterable

from casework.exporting.cells import spell
from casework.exporting.workbooks import CUT
from core import jsontext, limits
from core.jsontext import JsonObject
from core.text import clip

# What an import takes over, and what it leaves.
KEPT = ("title", "key", "priority", "labels", "due_at", "correlation_id")
TOLD = ("status", "reason", "created_at", "id")
TYPES_COLUMN = "casework_types"
# As many as can be imported again, even among a download's rejected rows.
DATA_COLUMNS = limits.IMPORT_COLUMNS - 20

_PREFIX = "data."
_OWN = {*KEPT, *TOLD, TYPES_COLUMN}
_RESERVED = {*_OWN, "rejected_line", "rejected_reason"}


class CaseTable:
    def __init__(self) -> None:
        # Each field's place among the data's columns.
        self.places: dict[str, int] = {}

    def make_room_for(self, fields: Iterable[str]) -> None:
        for name in fields:
            if name not in self.places and len(self.places) < DATA_COLUMNS and _can_head_a_column(name):
                self.places[name] = len(self.places)

    def columns(self) -> list[str]:
        data = (_PREFIX + name if name in _RESERVED or name.startswith(_PREFIX) else name for name in self.places)
        return [*KEPT[:2], *data, *KEPT[2:], *TOLD, TYPES_COLUMN]

    def row(self, case: JsonObject) -> list[object]:
        cells: list[object] = [None] * len(self.places)
        types: JsonObject = {}
        plain, last = True, -1
        for name, value in case["data"].items():
            if (place := self.places.get(name)) is None:
                types[name], plain = [value], False
                continue
            is_text = isinstance(value, str)
            types[name], cells[place] = "text" if is_text else "json", value
            plain, last = plain and is_text and value != "" and place > last, place
        own = case | {"labels": _spell_labels(case["labels"])}
        rest = (own[name] for name in (*KEPT[2:], *TOLD))
        return [own["title"], own["key"], *cells, *rest, None if plain else types]


def _can_head_a_column(name: str) -> bool:
    return 0 < len(name) <= limits.NAME_CHARS - len(_PREFIX) and name == name.strip()


def _spell_labels(labels: list[str]) -> str:
    joined = ", ".join(labels)
    return joined if not joined.startswith("[") and _read_labels(joined) == labels else jsontext.dumps(labels)


def _read_labels(cell: str) -> object:
    if cell.startswith("["):
        return _read_json("labels", cell)
    return [label.strip() for label in cell.split(",") if label.strip()]


def _read_json(column: str, cell: str) -> object:
    try:
        return jsontext.read_untrusted(cell.encode())
    except ValueError:
        raise ValueError(f'Its "{clip(column, 60)}" cell was exported as JSON, and is not JSON now.') from None


def read_row(values: JsonObject) -> JsonObject:
    """The case that `CaseTable.row` wrote, with any edits made since. Raises ValueError with a sentence."""
    cells = {name: spell(value) for name, value in values.items()}
    if cut := next((name for name, cell in cells.items() if cell.endswith(CUT)), None):
        raise ValueError(f'Its "{clip(cut, 60)}" cell was cut to fit a workbook. Export it as CSV or JSON Lines.')
    types = _read_json(TYPES_COLUMN, cells.get(TYPES_COLUMN) or "{}")
    if not isinstance(types, dict):
        raise ValueError(f'Its "{TYPES_COLUMN}" cell has been changed. Empty it to import the cells as text.')
    fields = {name.removeprefix(_PREFIX): cell for name, cell in cells.items() if name not in _OWN}
    data: JsonObject = {}
    for name, kind in types.items():
        if isinstance(kind, list) and kind:
            data[name] = kind[0]
        elif name in fields:
            data[name] = fields[name] if kind == "text" else _read_typed(name, fields[name])
    data |= {name: cell for name, cell in fields.items() if cell and name not in data}
    own = {name: cells[name] for name in KEPT if cells.get(name)}
    return own | {"labels": _read_labels(cells.get("labels", "")), "data": data}


def _read_typed(name: str, cell: str) -> object:
    # A spreadsheet saves true as TRUE.
    return _read_json(name, cell.lower() if cell in ("TRUE", "FALSE") else cell or "null")
