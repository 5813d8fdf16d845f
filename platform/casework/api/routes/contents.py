from casework.api import attachments, schemas
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "queues/<slug:slug>/schema": schemas.QueueSchemaEndpoint,
    "cases/<uuid:id>/attachments": attachments.CaseAttachmentsEndpoint,
    "attachments/<uuid:id>": attachments.AttachmentEndpoint,
    "runs/<uuid:id>/attachments": attachments.RunAttachmentsEndpoint,
    "runs/<uuid:id>/attachments/<uuid:attachment>": attachments.RunAttachmentEndpoint,
}
