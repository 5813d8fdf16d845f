from urllib.parse import urlsplit

from agents.connections.models import Connection
from agents.connections.secrets import seal
from agents.connections.specs import DEFAULT_URLS, ModelConnection
from core import db
from core.errors import Invalid
from core.jsontext import JsonObject
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


def describe_connection(connection: Connection) -> JsonObject:
    settings: JsonObject = connection.settings
    return (
        {"slug": connection.slug, "kind": connection.kind} | settings | {"has_secret": bool(connection.sealed_secret)}
    )


def _origin(url: str) -> tuple[str, str]:
    return urlsplit(url)[:2]


@db.atomic
def save_connection(*, actor: Actor, slug: str, spec: ModelConnection) -> tuple[Connection, bool]:
    """Create or replace a connection. Also returns whether it is new."""
    actor.require(Permission.CONNECT)
    if spec.url is None:
        raise Invalid.field("url", "Give the service's address, such as https://models.example.com/v1.")
    settings = spec.model_dump(exclude={"kind", "secret"}, exclude_none=True)
    connection, created = Connection.objects.select_for_update(no_key=True).get_or_create(
        workspace=actor.workspace, slug=slug, defaults={"kind": spec.kind, "settings": settings}
    )
    before = None if created else describe_connection(connection)
    if spec.secret is not None:
        connection.sealed_secret = seal(spec.secret)
    elif connection.sealed_secret and _origin(spec.url) != _origin(connection.settings["url"]):
        raise Invalid.field("secret", "The host has changed, and a stored secret never goes to another. Send it again.")
    if spec.provider in DEFAULT_URLS and not connection.sealed_secret:
        raise Invalid.field("secret", f"Give the API key for {spec.provider}.")
    connection.settings = settings
    connection.save()
    after = describe_connection(connection) | {"secret_changed": spec.secret is not None}
    audit.record(actor, "connection.saved", connection.id, slug, before=before, after=after)
    return connection, created
