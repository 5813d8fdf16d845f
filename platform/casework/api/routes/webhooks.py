from casework.api import webhooks
from casework.api.base import Endpoint

ROUTES: dict[str, type[Endpoint]] = {
    "webhooks": webhooks.WebhooksEndpoint,
    "webhooks/<slug:slug>": webhooks.WebhookEndpoint,
    "webhooks/<slug:slug>/secret": webhooks.SecretEndpoint,
    "webhooks/<slug:slug>/switch-off": webhooks.SwitchOffEndpoint,
    "webhooks/<slug:slug>/switch-on": webhooks.SwitchOnEndpoint,
    "webhooks/<slug:slug>/test": webhooks.SendTestEndpoint,
    "webhooks/<slug:slug>/redeliver": webhooks.RedeliverFailedEndpoint,
    "webhooks/<slug:slug>/deliveries": webhooks.DeliveriesEndpoint,
    "webhooks/<slug:slug>/deliveries/<uuid:id>": webhooks.DeliveryEndpoint,
    "webhooks/<slug:slug>/deliveries/<uuid:id>/redeliver": webhooks.RedeliverEndpoint,
}
