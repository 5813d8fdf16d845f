from casework.api import triggers
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "triggers": triggers.TriggersEndpoint,
    "triggers/<slug:slug>": triggers.TriggerEndpoint,
    "triggers/<slug:slug>/on": triggers.TurnOnEndpoint,
    "triggers/<slug:slug>/off": triggers.TurnOffEndpoint,
    "triggers/<slug:slug>/secret": triggers.SecretEndpoint,
    "triggers/<slug:slug>/run": triggers.FireEndpoint,
    "triggers/<slug:slug>/check": triggers.CheckEndpoint,
    "triggers/<slug:slug>/history": triggers.HistoryEndpoint,
    "triggers/<slug:slug>/history/<uuid:id>/dismiss": triggers.DismissEndpoint,
    "schedule-times": triggers.TimesEndpoint,
    "agents/<slug:slug>/run": triggers.RunNowEndpoint,
}
