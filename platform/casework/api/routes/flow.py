from casework.api import signals
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "cases/<uuid:id>/signals": signals.CaseSignalsEndpoint,
    "queues/<slug:slug>/signals": signals.QueueSignalsEndpoint,
}
