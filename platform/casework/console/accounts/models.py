from django.contrib.postgres.fields import ArrayField
from django.db import models

from workspaces.models import User


class UnprovedAddress(models.Model):
    """Marks an account whose maker never showed that its email address is theirs. See `identity`."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    # Those it took up itself, by holding an invitation or by creating the workspace.
    membership_ids = ArrayField(models.UUIDField(), default=list)


class CacheEntry(models.Model):
    key = models.TextField(primary_key=True)
    value = models.BinaryField()
    expires_at = models.DateTimeField(null=True, db_index=True)
