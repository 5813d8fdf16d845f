from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from core.jsontext import JsonObject
from queues.attachments.models import Attachment


def describe_attachment(attachment: Attachment) -> JsonObject:
    return {
        "id": attachment.id,
        "name": attachment.name,
        "content_type": attachment.content_type,
        "size": attachment.blob.size,
        "sha256": attachment.blob.sha256,
    }


def attachments_on(case_ids: Iterable[UUID]) -> defaultdict[UUID, list[Attachment]]:
    """By case, oldest first. The caller has checked that the cases may be seen."""
    found = defaultdict(list)
    for attachment in Attachment.objects.filter(case_id__in=case_ids).select_related("blob"):
        found[attachment.case_id].append(attachment)
    return found
