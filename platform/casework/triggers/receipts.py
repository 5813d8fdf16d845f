"""Taking each delivery or message once."""

import hashlib
from uuid import UUID

from django.db import connection

from casework.triggers.models import Receipt


def digest(owner_id: UUID, identity: bytes) -> UUID:
    return UUID(bytes=hashlib.sha256(owner_id.bytes + identity).digest()[:16])


def earlier(receipt_ids: list[UUID]) -> Receipt | None:
    """Waits for a twin that is under way on any host, and keeps later ones waiting until this transaction ends."""
    with connection.cursor() as cursor:
        for each in sorted(receipt_ids):
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(each.bytes[:8], signed=True)])
    return Receipt.objects.filter(id__in=receipt_ids).first()
