"""Free data as rows. Each value states its type, so "007" stays text and 10.50 keeps its digits."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from casework.console.editor.controls import Choice, Control, Group, Option, Rows, Text
from core import jsontext
from core.jsontext import JsonObject

WORDS = {"yes": True, "no": False, "none": None}
TYPES = tuple(Option(word, word.title()) for word in ("text", "number", *WORDS, "fields", "list"))


def _show(value: Any) -> JsonObject:
    if value is None or isinstance(value, bool):
        return {"type": next(word for word, meant in WORDS.items() if meant is value)}
    if isinstance(value, dict | list):
        return {"type": "fields", "fields": value} if isinstance(value, dict) else {"type": "list", "list": value}
    return {"type": "text" if isinstance(value, str) else "number", "text": str(value)}


def _read(row: JsonObject) -> Any:
    match row.get("type", "text"):
        case "number":
            with suppress(ValueError):
                number = jsontext.read_untrusted(row["text"].encode())
                if isinstance(number, int | Decimal) and not isinstance(number, bool):
                    return number
            raise ValueError("Write a number, such as 10.50. For a {{ }} expression, choose Text.")
        case "fields":
            return row.get("fields", {})
        case "list":
            return row.get("list", [])
        case word:
            return WORDS.get(word, row.get("text"))


def _value_controls() -> dict[str, Control]:
    return {
        "type": Choice("Type", options=TYPES, look="bare narrow"),
        "text": Text("Value", only=("type", "text", "number"), look="bare code", keep_blank=True, own_path=False),
        "fields": Rows(noun="field", row=FIELD, named=True, only=("type", "fields"), own_path=False),
        "list": Rows(noun="item", row=ITEM, only=("type", "list"), own_path=False),
    }


FIELD = Group(
    look="line",
    fields=lambda: {"name": Text("Field", placeholder="Name", look="bare")} | _value_controls(),
    show=lambda row: {"name": row["name"]} | _show(row["value"]) if row else {"type": "text"},
    read=_read,
    keep_blank=True,
)
ITEM = Group(look="line", fields=_value_controls, show=_show, read=_read, keep_blank=True)


def data_rows(label: str, help: str = "", only: tuple[str, ...] = ()) -> Rows:
    return Rows(label, help, only, noun="field", row=FIELD, named=True)
