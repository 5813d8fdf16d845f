"""What a model is told of its case's attachments, and of the schemas that it must keep to."""

from django.db.models import Q

from agents.engine.state import Hold
from agents.runner.attachment_tools import listed
from core import jsontext
from core.jsontext import JsonObject
from queues.models import Case, Queue


def with_contents(hold: Hold, briefing: JsonObject) -> JsonObject:
    own = Q(id__in=Case.objects.filter(id=hold.case_id).values("queue_id"))
    queues = Queue.objects.filter(own | Q(id__in=hold.setup.adds_to.values()), schema__isnull=False).order_by("slug")
    schemas = "".join(
        f"# The data of a case in {slug} must fit this JSON Schema\n{jsontext.dumps(schema)}\n\n"
        for slug, schema in queues.values_list("slug", "schema")
    )
    # The procedure stays last, where small models heed it best.
    opening, heading, procedure = briefing["instructions"].partition("# Procedure\n")
    message, attachments = briefing["message"], listed(hold)
    return briefing | {
        "instructions": opening + schemas + heading + procedure,
        "message": message | {"case": message["case"] | attachments},
        "has_attachments": bool(attachments),
    }
