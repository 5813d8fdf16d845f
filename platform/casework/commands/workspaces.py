import json
from typing import TYPE_CHECKING

import click

from casework import startup

if TYPE_CHECKING:
    from workspaces.models import Membership


@click.group()
def workspace() -> None:
    """Manage workspaces."""


@workspace.command()
@click.argument("slug")
@click.option("--owner", required=True, metavar="EMAIL")
@click.option("--name", help="Shown on its pages; made from the slug if left out.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def create(slug: str, owner: str, name: str | None, as_json: bool) -> None:
    """Create a workspace, and print its owner's API key and sign-in link."""
    with startup.application():
        from django.db import transaction

        from core.validation import parse
        from workspaces.workspaces import NewWorkspace, create_workspace

        with transaction.atomic():
            member = create_workspace(new=parse(NewWorkspace, {"slug": slug, "owner": owner, "name": name}))
            _print_access(member, f"Created {slug}.", as_json)


@click.command()
@click.argument("email")
def sign_in_link(email: str) -> None:
    """Print a link that signs a person in once, so that they can set a new password."""
    with startup.application():
        from casework.public_url import sign_in_url
        from workspaces.models import User

        if (user := User.objects.filter(email=email.strip().lower()).first()) is None:
            raise click.ClickException(f"Nobody has the address {email}.")
        click.echo(sign_in_url(user))


@workspace.command()
@click.argument("slug")
@click.argument("email")
@click.option("--role", default="operator", show_default=True)
@click.option("--team", "teams", multiple=True, help="A team to join; it is made if need be.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def add_member(slug: str, email: str, role: str, teams: tuple[str, ...], as_json: bool) -> None:
    """Add a person to a workspace, and print their API key and sign-in link."""
    with startup.application():
        from django.db import transaction

        from core.text import suggest
        from core.validation import Named, parse
        from workspaces import members
        from workspaces.actor import Actor
        from workspaces.models import Workspace
        from workspaces.roles import Role

        if (found := Workspace.objects.filter(slug=slug).first()) is None:
            raise click.ClickException(f'There is no workspace "{slug}".')
        if role not in Role.values:
            raise click.ClickException(f'There is no role "{role}". {suggest(role, Role.values)}')
        with transaction.atomic():
            member = members.add_member(actor=Actor.platform(found), email=email, role=Role(role))
            for team in teams:
                members.join_team(
                    actor=Actor.platform(found), membership=member, slug=parse(Named, {"slug": team}).slug
                )
            _print_access(member, f"Added {email}.", as_json)


def _print_access(member: "Membership", done: str, as_json: bool) -> None:
    from casework.public_url import sign_in_url
    from workspaces.actor import Actor
    from workspaces.api_keys import create_api_key

    slug = member.workspace.slug
    key = create_api_key(actor=Actor.of(member), membership=member, name="First key")
    url = sign_in_url(member.user, f"/w/{slug}/")
    if as_json:
        click.echo(json.dumps({"workspace": slug, "api_key": key, "sign_in_url": url}))
    else:
        click.echo(f"{done}\nAPI key (shown only now): {key}\nSign in (works once, for a day): {url}")
