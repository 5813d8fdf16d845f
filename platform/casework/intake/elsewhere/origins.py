"""Tells which product a table comes from, and how its rows are read."""

from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Literal

import msgspec

from casework.intake.elsewhere import duvo, uipath
from casework.intake.elsewhere.cells import Cells, word
from casework.intake.notations import NOTATIONS, Evidence
from casework.intake.options import ImportOptions
from casework.intake.rows import BadRow, Record, quoted
from core import clock
from core.errors import Invalid
from core.jsontext import JsonObject
from queues.vocabulary import Status

PRODUCTS = {"duvo": duvo, "uipath": uipath}


class Origin(msgspec.Struct):
    """Stored in the import's plan."""

    product: Literal["duvo", "uipath"]
    headers: dict[str, str]
    time_zone: str
    # A case that is postponed beyond this arrives postponed.
    read_at: datetime
    date_orders: dict[str, str] = {}
    shared_references: bool = False

    @property
    def name(self) -> str:
        return str(PRODUCTS[self.product].NAME)

    @property
    def has_typed_data(self) -> bool:
        return self.product == "duvo"

    def cells(self, values: JsonObject) -> Cells:
        return Cells(values, self.headers, self.date_orders, self.time_zone)

    def data(self, values: JsonObject) -> JsonObject:
        return dict(PRODUCTS[self.product].data(self.cells(values)))

    def unpack(self, values: JsonObject) -> JsonObject:
        cells = self.cells(values)
        if self.product == "duvo":
            fields = duvo.properties(cells)
        else:
            fields = uipath.properties(cells, shared_references=self.shared_references)
        return fields | {"data": self.data(values), "standing": PRODUCTS[self.product].standing(cells, self.read_at)}


class Recognition:
    """Shown each record of a file that is another product's."""

    def __init__(self, origin: Origin, options: ImportOptions) -> None:
        self.origin, self.options = origin, options
        times = [column for column in PRODUCTS[origin.product].TIMES if column in origin.headers]
        self.evidence = {column: Evidence(origin.headers[column], NOTATIONS["datetime"]) for column in times}
        # How the rows would arrive, by status. Those that were under way are counted apart.
        self.arriving = Counter[str]()
        self._first_with_reference: dict[str, tuple[int, int]] = {}
        self.shared_reference = ""

    @classmethod
    def of(cls, columns: list[str], options: ImportOptions, zone: str) -> "Recognition | None":
        headers = {word(column): column for column in reversed(columns)}
        fitting = next((name for name, product in PRODUCTS.items() if product.fits(headers.keys())), "none")
        if (chosen := options.origin or fitting) == "none":
            return None
        own = {column: headers[column] for column in PRODUCTS[chosen].COLUMNS if column in headers}
        if not own or (chosen == "duvo" and not own.keys() >= {"id", "status"}):
            expected = ", ".join(PRODUCTS[chosen].COLUMNS)
            mend = 'Restore those that are missing, or set the origin to "none" to read it as a plain table.'
            raise Invalid.field("origin", f"A file from {PRODUCTS[chosen].NAME} has the columns {expected}. {mend}")
        if chosen == "duvo":
            return cls(Origin("duvo", own, "UTC", clock.now()), options)
        return cls(Origin("uipath", own, zone, clock.now(), shared_references=options.references == "shared"), options)

    @property
    def naming_columns(self) -> list[str]:
        """Those of the product's own that a title or key can come from."""
        return [header for column, header in self.origin.headers.items() if column in ("id", "title", "reference")]

    @property
    def has_history(self) -> bool:
        return bool(self.arriving.keys() - {Status.PENDING})

    def see(self, record: Record) -> JsonObject:
        """Returns its data."""
        cells = self.origin.cells(record.values)
        for column, evidence in self.evidence.items():
            evidence.see(record.line, cells.text(column))
            # Until the whole file has spoken, its own cells so far are the best guess.
            self.origin.date_orders[column] = self.options.date_order or next(iter(evidence.only), "day_first")
        if (reference := cells.text("reference")) and not self.shared_reference:
            content = hash(tuple(map(str, record.values.values())))
            line, first = self._first_with_reference.setdefault(reference, (record.line, content))
            if content != first:
                self.shared_reference = f"{quoted(reference)} is on lines {line:,} and {record.line:,}"
        with suppress(BadRow):
            standing = PRODUCTS[self.origin.product].standing(cells, self.origin.read_at)
            self.arriving["under_way" if standing.cause else standing.status] += 1
        return self.origin.data(record.values)

    def settled(self) -> Origin:
        """Once it has seen every record."""
        if self.shared_reference and not (self.options.references or self.options.key_column):
            message = (
                f"The reference {self.shared_reference}, which differ. Say whether references are unique, so that the"
                " second row is a duplicate, or shared, so that each is a case."
            )
            raise Invalid.field("references", message, code="unclear_references")
        orders = {column: evidence.way(self.options.date_order) for column, evidence in self.evidence.items()}
        return msgspec.structs.replace(self.origin, date_orders=orders)

    def describe(self) -> JsonObject:
        return {"product": self.origin.product, "time_zone": self.origin.time_zone, "arriving": dict(self.arriving)}
