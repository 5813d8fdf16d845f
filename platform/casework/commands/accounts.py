import click

from casework import startup


@click.command()
@click.argument("email")
def reset_two_factor(email: str) -> None:
    """Turn off two-factor for someone who has lost their app and their recovery codes."""
    with startup.application():
        from casework.console.accounts import two_factor
        from workspaces.models import User

        if (user := User.objects.filter(email=email.strip().lower()).first()) is None:
            raise click.ClickException(f"Nobody has the address {email}.")
        two_factor.reset_two_factor(user=user)
        click.echo(f"Two-factor is off for {user.email}.")
