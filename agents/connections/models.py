from django.db import models

from core.fields import JsonTextField
from workspaces.models import WorkspaceRow


class Connection(WorkspaceRow):
    slug = models.TextField()
    kind = models.TextField()
    # Everything but the secret, so it is safe to show and to audit.
    settings = JsonTextField()
    sealed_secret = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(name="connection_slug_is_unique", fields=["workspace", "slug"])]
