from collections.abc import Sequence

from django.apps import apps
from django.db.models import Exists, Model, OuterRef

from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from agents.models import Run
from queues.models import Case, CaseContent, Event
from queues.vocabulary import EventType
from workspaces.models import has_column


def _goes_with_its_case(model: type[Model]) -> bool:
    """A row of no workspace, such as a place in the feed, only points at a case."""
    is_about_a_case = has_column(model, "case_id") and has_column(model, "workspace_id")
    return is_about_a_case and model is not Run and not getattr(model, "outlives_its_case", False)


def erase(ledger: Ledger, cases: Sequence[CaseState]) -> int:
    """Remove closed, locked cases with all that is stored about them. Their keys stay used. Returns how many."""
    # An open parent may yet judge by its children's results, and has yet to hear that a watched one has closed.
    has_open_parent = Exists(Case.objects.filter(id=OuterRef("parent_id"), closed_at=None))
    needed = set(
        CaseContent.objects.filter(has_open_parent, case_id__in=[c.id for c in cases]).values_list("pk", flat=True)
    )
    erased = [case for case in cases if case.closed_at and not case.watched_by and case.id not in needed]
    ids = [case.id for case in erased]
    started = Event.objects.filter(case_id__in=ids, type=EventType.RUN_STARTED)
    run_ids = list(filter(None, started.values_list("run_id", flat=True)))
    for model in filter(_goes_with_its_case, apps.get_models()):
        model._default_manager.filter(case_id__in=ids).delete()
    Run.objects.filter(id__in=run_ids).only("id").delete()
    Case.objects.filter(id__in=ids).delete()
    for case in erased:
        ledger.uncount(case)
    return len(erased)
