from dataclasses import replace

from django.apps import apps
from django.db import connection

from workspaces.models import Team, User

SETTINGS = "/w/acme/settings/"


def with_key(tenant, *scopes, **fields):
    """The same member, calling with a new key."""
    return replace(tenant, key=tenant.post("/keys", {"name": "Scoped", "scopes": list(scopes)} | fields)["secret"])


def member_path(tenant):
    return f"/members/{tenant.membership.id}"


def set_role(by, tenant, role, status=None):
    return by.call("PATCH", member_path(tenant), {"role": role}, status=status)


def newcomer(name="new"):
    return User.objects.create(email=f"{name}@elsewhere.example")


def token_of(invitation):
    return invitation["url"].split("/")[-2]


def logged(tenant, action):
    """Newest first."""
    return tenant.get("/audit", action=action)["results"]


def group_of(slug):
    return sorted(Team.objects.get(slug=slug).group.user_set.values_list("email", flat=True))


def tables_holding(secret):
    """As text, or as bytes, which PostgreSQL writes in hexadecimal."""
    tables = {model._meta.db_table for model in apps.get_models()}
    found = []
    with connection.cursor() as cursor:
        for table in sorted(tables.intersection(connection.introspection.table_names())):
            query = f'SELECT FROM "{table}" t WHERE strpos(t::text, %s) > 0 OR strpos(t::text, %s) > 0'
            cursor.execute(query, [secret, secret.encode().hex()])
            found += [table] * bool(cursor.rowcount)
    return found
