"""The far end of a webhook, and the dispatcher's pass."""

import threading

import standardwebhooks

from casework.notices.webhooks import duties, turns
from core import jsontext
from tests.support.waiting import eventually
from tests.support.web_service import WebService


class Receiver(WebService):
    def __init__(self):
        super().__init__()
        # Room for all the connections that a turn opens at once.
        self.server.socket.listen(128)

    def subscribe(self, tenant, slug="erp", **spec):
        made = tenant.call("PUT", f"/webhooks/{slug}", {"url": f"{self.url}/hooks/{slug}"} | spec, status=201)
        self.secret = made["secret"]
        return made

    @property
    def bodies(self):
        return [jsontext.loads(request.body) for request in self.requests]

    @property
    def titles(self):
        return [body["data"]["case"]["title"] for body in self.bodies]

    @property
    def ids(self):
        return [request.headers["webhook-id"] for request in self.requests]


def is_signed(request, secret):
    try:
        return bool(standardwebhooks.Webhook(secret).verify(request.body, request.headers))
    except standardwebhooks.WebhookVerificationError:
        return False


def wait_for_stragglers():
    for thread in threading.enumerate():
        if thread.name == duties.STRAGGLERS:
            thread.join()


def deliver():
    """Passes, until nothing is left that is due."""

    def is_done():
        duties.deliver()
        wait_for_stragglers()
        return not turns.ready_webhooks()

    eventually(is_done)


def log(tenant, slug="erp", **filters):
    """Oldest first."""
    return tenant.get(f"/webhooks/{slug}/deliveries", limit=1000, **filters)["results"][::-1]
