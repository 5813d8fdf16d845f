"""Removing drafts that were never started, and ended imports with the rows that they did not add."""

from datetime import timedelta

from django.db.models import QuerySet

from casework.intake.models import Import
from core import db
from core.clock import Now

DRAFTS_KEPT_FOR = timedelta(days=1)
ENDED_KEPT_FOR = timedelta(days=30)


def forget_old_imports() -> None:
    drafts = Import.objects.filter(status=Import.Status.DRAFT, created_at__lt=Now() - DRAFTS_KEPT_FOR)
    forget(drafts | Import.objects.filter(ended_at__lt=Now() - ENDED_KEPT_FOR))


@db.atomic
def forget(imports: QuerySet[Import]) -> None:
    """A draft that is locked is being started."""
    if ids := list(imports.select_for_update(skip_locked=True).values_list("id", flat=True)[:100]):
        Import.objects.filter(id__in=ids).delete()
