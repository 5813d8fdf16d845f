import hashlib
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from core import db
from core.clock import Now
from core.errors import Conflict
from core.models import StoredReply

KEPT_FOR = timedelta(days=1)
Reply = tuple[int, bytes]


@db.atomic
def once(*, workspace_id: UUID, key: str, request_digest: bytes, act: Callable[[], Reply]) -> Reply:
    """Run `act` and store its reply in the same transaction, or give the reply stored for `key`."""
    digest = hashlib.sha256(f"{workspace_id}:{key}".encode()).digest()
    # The insert waits for a twin request that is still under way; the read after it then sees that one's reply.
    blank = StoredReply(digest=digest, workspace_id=workspace_id, request_digest=request_digest)
    StoredReply.objects.bulk_create([blank], ignore_conflicts=True)
    stored = StoredReply.objects.get(digest=digest)
    if bytes(stored.request_digest) != request_digest:
        raise Conflict(
            "This Idempotency-Key was used for a different request. Give each request its own key.",
            code="idempotency_key_reused",
        )
    if not stored.status:
        stored.status, stored.body = act()
        stored.save(update_fields=["status", "body"])
    return stored.status, bytes(stored.body)


def forget_old_replies() -> None:
    old = StoredReply.objects.filter(created_at__lt=Now() - KEPT_FOR)
    StoredReply.objects.filter(digest__in=old.values("digest")[:5_000]).delete()
