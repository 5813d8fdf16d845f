"""Holding adds and updates to their queue's schema."""

import time
from collections.abc import Iterable
from uuid import UUID

from agents.engine import keys
from core import db
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import MOST_ERRORS
from queues.new_cases import NewCase, key_digest
from queues.schemas.checking import TOO_COSTLY, WHOLE, Checker, checker_for

CODE = "schema_violation"
# For all the cases of one transaction together.
CPU_SECONDS = 10

_read_schema = db.Statement("read_schema", "SELECT schema FROM queues_queue WHERE id = %(id)s")


def _within(at: str, faults: dict[str, list[str]]) -> dict[str, list[str]]:
    return {at + ("data" if field == WHOLE else f"data.{field}"): messages for field, messages in faults.items()}


class Schemas:
    """The schemas that one transaction needs, each read once."""

    def __init__(self) -> None:
        self._checkers: dict[UUID, Checker | None] = {}
        self._deadline: float | None = None

    def _checker(self, queue_id: UUID) -> Checker | None:
        if queue_id not in self._checkers:
            [(text,)] = _read_schema(id=queue_id)
            self._checkers[queue_id] = checker_for(text) if text else None
        return self._checkers[queue_id]

    def _faults(self, queue_id: UUID, data: JsonObject, before: JsonObject | None = None) -> dict[str, list[str]]:
        if (checker := self._checker(queue_id)) is None or checker.surely_fits(data):
            return {}
        self._deadline = self._deadline or time.thread_time() + CPU_SECONDS
        return {WHOLE: [TOO_COSTLY]} if time.thread_time() > self._deadline else checker.faults(data, before)

    def check_change(self, queue_id: UUID, data: JsonObject, before: JsonObject) -> None:
        if faults := self._faults(queue_id, data, before):
            raise Invalid(_within("", faults), code=CODE)

    def check_new(self, cases: Iterable[tuple[UUID, NewCase]], *, listed_in: str | None) -> None:
        """Takes each case with its queue's id. A refusal names a case by its place in the list `listed_in`."""
        errors: dict[str, list[str]] = {}
        for place, (queue_id, new) in enumerate(cases):
            faults = self._faults(queue_id, new.data)
            # A repeat adds nothing, and gets its first case whatever the schema has become since.
            if faults and not (new.key and keys.used([key_digest(queue_id, new.key)])):
                errors |= _within(f"{listed_in}[{place}]." if listed_in else "", faults)
            if len(errors) >= MOST_ERRORS:
                break
        if errors:
            raise Invalid(errors, code=CODE)
