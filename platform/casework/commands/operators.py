import click

from casework import startup


@click.group()
def operator() -> None:
    """Say who may use /admin/, which reaches every workspace."""


@operator.command()
@click.argument("email")
def add(email: str) -> None:
    """Make a person an operator, and print a link that signs them in."""
    with startup.application():
        from casework.operating.actions.operators import add_operator
        from casework.public_url import sign_in_url

        person = add_operator(email=email)
        click.echo(f"{person.email} is an operator.\nSign in (works once, for a day): {sign_in_url(person, '/admin/')}")


@operator.command()
@click.argument("email")
def remove(email: str) -> None:
    """Take the right away. The person's account and memberships stay."""
    with startup.application():
        from casework.operating.actions.operators import remove_operator

        remove_operator(email=email)
        click.echo(f"{email} is no longer an operator.")
