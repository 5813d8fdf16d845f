"""Which cases a queue's page lists, and how: all of it is in the address, so that it can be shared."""

from collections.abc import Mapping
from typing import Annotated
from urllib.parse import urlencode

from pydantic import BeforeValidator

from casework.console import wording
from casework.oversight.filters import FIELD_TESTS, Filter, names_a_field
from casework.oversight.views import Columns
from core.text import clip, listed
from core.validation import Id

SAID = {"data": "is", "min": "is at least", "max": "is at most"}
NAMES = {"created_from": "Added from", "created_to": "Added until", "closed_to": "Closed until"}
BUILT_IN_VIEWS: dict[str, dict[str, str]] = {
    "All cases": {},
    "At risk": {"due": "at_risk"},
    "Overdue": {"due": "overdue"},
}


class Listing(Filter):
    before: Id | None = None
    columns: Annotated[Columns, BeforeValidator(listed)] = []

    def parameters(self) -> dict[str, str]:
        """Without the place in the list."""
        return view_parameters(self.flat(), self.columns)

    def chips(self) -> list[tuple[str, str]]:
        """Each filter in words, with the query that is left without it. The tabs and search box show their own."""
        parameters = self.parameters()
        return [
            (_in_words(name, value), urlencode({other: text for other, text in parameters.items() if other != name}))
            for name, value in self.flat().items()
            if name not in ("status", "search")
        ]


def view_parameters(wanted: Mapping[str, str], columns: list[str]) -> dict[str, str]:
    return {**wanted, **({"columns": ",".join(columns)} if columns else {})}


def _in_words(name: str, value: str) -> str:
    if names_a_field(name):
        prefix, _, field = name.partition(".")
        return f"{field} {SAID[prefix]} {clip(value, 60)}"
    said = value.replace("_", " ") if name in ("due", "cause") else value
    return f"{NAMES.get(name) or wording.in_words(name)}: {clip(said, 60)}"


def tidied(query: Mapping[str, str]) -> dict[str, str]:
    """What the filter form sends, without its blanks, and with its field test as one parameter."""
    kept = {name: text for name, text in query.items() if text and name not in ("field", "test", "value")}
    if query.get("field") and query.get("value") and query.get("test") in FIELD_TESTS:
        kept[f"{query['test']}.{query['field']}"] = query["value"]
    return kept
