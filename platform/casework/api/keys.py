from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.members import IdPage
from casework.api.paging import paged
from casework.api.revealing import RevealingEndpoint
from workspaces.api_keys import NewKey, describe_keys, find_key, keys_of, make_key, revoke_key
from workspaces.granting import require_own_affairs


class KeysEndpoint(RevealingEndpoint):
    @operation("list_keys", query=IdPage, reply=shapes.Listed[shapes.Key])
    def get(self, request: Request) -> HttpResponse:
        """List API keys."""
        keys, page = keys_of(self.actor), self.query(IdPage)
        listed = list(keys.filter(id__gt=page.cursor).order_by("id")[: page.limit + 1])
        return paged(self, page, listed, lambda found: describe_keys(found, self.actor), "id")

    @operation(
        "create_key",
        body=NewKey,
        example={"name": "Helpdesk worker", "scopes": ["work"], "agents": ["helpdesk"]},
        reply=shapes.KeyWithSecret,
        status=201,
    )
    def post(self, request: Request) -> HttpResponse:
        """Create an API key."""
        require_own_affairs(self.actor)
        key, secret = make_key(actor=self.actor, new=self.body(NewKey))
        self.reveal = lambda: {"secret": secret}
        return reply(describe_keys([key], self.actor)[0] | {"secret": None}, 201)


class KeyEndpoint(Endpoint):
    @operation("get_key", reply=shapes.Key)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """Show an API key."""
        return reply(describe_keys([find_key(self.actor, id)], self.actor)[0])

    @operation("revoke_key", reply=shapes.Key)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        """Revoke an API key."""
        key = revoke_key(actor=self.actor, key=find_key(self.actor, id))
        return reply(describe_keys([key], self.actor)[0])
