"""Caps that the operator puts on a workspace."""

from django.db.models import Model

from core.errors import Forbidden
from workspaces.models import Workspace


def check_quota(workspace: Workspace, noun: str, model: type[Model]) -> None:
    """Call it after adding a row, in the same transaction. The lock makes the count exact."""
    locked = Workspace.objects.select_for_update(no_key=True).filter(id=workspace.id)
    most = locked.values_list(f"max_{noun}", flat=True).get()
    if most is not None and model._default_manager.filter(workspace=workspace).count() > most:
        raise Forbidden(
            f"This workspace has reached its quota of {most:,} {noun}. Ask whoever runs this installation for more.",
            code="quota_reached",
        )
