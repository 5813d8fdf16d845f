from casework.api import imports
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "queues/<slug:slug>/imports/preview": imports.PreviewEndpoint,
    "imports/<uuid:id>/cancel": imports.CancelImportEndpoint,
    "imports/<uuid:id>/rejected": imports.RejectedRowsEndpoint,
    "queues/<slug:slug>/export": imports.ExportEndpoint,
}
