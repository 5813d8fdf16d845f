from agents.engine.history import as_records, scope_with_received
from agents.engine.ledger import Ledger
from agents.engine.updating import Plan
from agents.expressions.compiling import ExpressionError, compiled
from agents.models import Call
from agents.setups import queue_slug
from core.errors import Conflict
from queues.models import Event
from queues.vocabulary import EventType


def check(ledger: Ledger, plan: Plan) -> None:
    """Refuse a complete unless the agent's `complete_when` holds for the case as the ending would leave it."""
    case, condition = plan.case, compiled(plan.hold.setup.spec.complete_when or "true", "complete_when")
    succeeded = Call.objects.filter(case_id=case.id, status=Call.Status.SUCCEEDED).order_by("id")
    additions = Event.objects.filter(case_id=case.id, type=EventType.RUN_ADDED_CASES).order_by("seq")
    added = [
        {"queue": child["queue"], "title": child["title"]} for event in additions for child in event.detail["cases"]
    ]
    added += [{"queue": queue_slug(arrival.queue_id), "title": arrival.new.title} for arrival in plan.arrivals]
    scope = scope_with_received(ledger, case).including(calls=as_records(succeeded), added=added)
    try:
        if condition.holds(scope.including(data=plan.data) if plan.changes else scope):
            return
        why = f"`{condition.source}` is false."
    except ExpressionError as error:
        why = str(error)
    raise Conflict(
        f"The case cannot be completed yet. {why} Do what is missing, or end it in another way.", code="not_complete"
    )
