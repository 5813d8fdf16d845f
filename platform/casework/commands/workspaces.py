import json

import click

from casework import startup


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

        from casework.public_url import sign_in_url
        from core.validation import parse
        from workspaces.actor import Actor
        from workspaces.api_keys import create_api_key
        from workspaces.workspaces import NewWorkspace, create_workspace

        with transaction.atomic():
            member = create_workspace(new=parse(NewWorkspace, {"slug": slug, "owner": owner, "name": name}))
            key = create_api_key(actor=Actor.of(member), membership=member, name="First key")
            url = sign_in_url(member.user, f"/w/{slug}/")
    if as_json:
        click.echo(json.dumps({"workspace": slug, "api_key": key, "sign_in_url": url}))
    else:
        click.echo(f"Created {slug}.\nAPI key (shown only now): {key}\nSign in (works once, for a day): {url}")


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
