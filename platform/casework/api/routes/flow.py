from casework.api import flow, inputs, signals
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "cases/<uuid:id>/signals": signals.CaseSignalsEndpoint,
    "queues/<slug:slug>/signals": signals.QueueSignalsEndpoint,
    "cases/<uuid:id>/children": flow.ChildrenEndpoint,
    "queues/<slug:slug>/pause": flow.PauseQueueEndpoint,
    "queues/<slug:slug>/resume": flow.ResumeQueueEndpoint,
    "inputs": inputs.InputsEndpoint,
    "inputs/<uuid:id>": inputs.InputEndpoint,
    "inputs/<uuid:id>/retry": inputs.RunAgainEndpoint,
    "inputs/<uuid:id>/dismiss": inputs.DismissEndpoint,
}
