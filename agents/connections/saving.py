from agents.connections.fields import origin
from agents.connections.models import Connection
from agents.connections.secrets import seal
from agents.connections.specs import ConnectionSpec
from core import db
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import check_slug
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission


def describe_connection(connection: Connection) -> JsonObject:
    settings: JsonObject = connection.settings
    state = {"has_secret": bool(connection.sealed_secret), "restricted": connection.restricted}
    return {"slug": connection.slug, "kind": connection.kind} | settings | state


def _destination(settings: JsonObject) -> tuple[object, ...]:
    return origin(settings["url"]) if "url" in settings else (settings["host"], settings["port"])


def _check_secret_may_stay(before: JsonObject, after: JsonObject) -> None:
    if after.get("tls") == "none" != before.get("tls"):
        raise Invalid.field("secret", "Without TLS the password travels unencrypted. Send it again to agree to that.")
    if _destination(before) != _destination(after):
        raise Invalid.field("secret", "The host has changed, and a stored secret never goes to another. Send it again.")


@db.atomic
def save_connection(*, actor: Actor, slug: str, spec: ConnectionSpec) -> tuple[Connection, bool]:
    """Create or replace a connection. Also returns whether it is new."""
    actor.require(Permission.CONNECT)
    try:
        check_slug(slug)
    except ValueError as error:
        raise Invalid.field("slug", str(error)) from None
    settings = spec.settings()
    connection, created = Connection.objects.select_for_update(no_key=True).get_or_create(
        workspace=actor.workspace, slug=slug, defaults={"kind": spec.kind, "settings": settings}
    )
    if created:
        actor.require(Permission.CONNECT_ALL)
    else:
        actor.require(Permission.CONNECT, connection)
    if connection.kind != spec.kind:
        raise Invalid.field("kind", f'"{slug}" is of the kind "{connection.kind}", for good. Use another slug.')
    before = None if created else describe_connection(connection)
    if spec.secret is not None:
        connection.sealed_secret = seal(spec.secret)
    spec.check(has_secret=bool(connection.sealed_secret))
    if spec.secret is None and connection.sealed_secret:
        _check_secret_may_stay(connection.settings, settings)
    # What one server called read-only says nothing about another's tool of the same name.
    if settings.get("url") != connection.settings.get("url"):
        connection.tools, connection.writing_tools = None, []
    connection.settings, connection.tools_listed_at = settings, None
    connection.save()
    after = describe_connection(connection) | {"secret_changed": spec.secret is not None}
    audit.record(actor, "connection.saved", connection.id, slug, before=before, after=after)
    return connection, created
