"""What conditions may know of a locked case's past."""

from collections.abc import Iterable

from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from agents.expressions.compiling import Scope
from agents.expressions.scopes import case_scope
from agents.models import Call
from core.jsontext import JsonObject


def scope_with_received(ledger: Ledger, case: CaseState) -> Scope:
    ledger.read_contents([case.id])
    content = ledger.contents[case.id]
    return case_scope(case, content, ledger.now).including(received=content.received())


def as_records(calls: Iterable[Call]) -> list[JsonObject]:
    return [
        {"connection": c.connection, "tool": c.tool, "args": c.arguments, "status": c.status, "result": c.result}
        for c in calls
    ]
