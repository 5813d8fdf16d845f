from collections.abc import Sequence

from django.apps import apps

from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from agents.models import Run
from queues.models import Case, CaseKey, Event
from queues.vocabulary import EventType
from workspaces.models import has_column


def erase(ledger: Ledger, cases: Sequence[CaseState]) -> int:
    """Remove closed, locked cases with all that is stored about them. Their keys stay used. Returns how many."""
    # A parent has yet to hear that a watched case has closed.
    erased = [case for case in cases if case.closed_at and not case.watched_by]
    ids = [case.id for case in erased]
    started = Event.objects.filter(case_id__in=ids, type=EventType.RUN_STARTED)
    run_ids = list(filter(None, started.values_list("run_id", flat=True)))
    for model in apps.get_models():
        if has_column(model, "case_id") and model not in (CaseKey, Run):
            model._default_manager.filter(case_id__in=ids).delete()
    Run.objects.filter(id__in=run_ids).only("id").delete()
    Case.objects.filter(id__in=ids).delete()
    for case in erased:
        ledger.uncount(case)
    return len(erased)
