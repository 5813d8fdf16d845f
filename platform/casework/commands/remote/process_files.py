from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from casework.commands.remote.calling import Exit, over_the_api
from casework.commands.remote.showing import printable, show_json

if TYPE_CHECKING:
    from casework_client import Client

COLORS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--dry-run", is_flag=True, help="Show a diff, and change nothing.")
@click.option("--check", is_flag=True, help="As --dry-run, but exit with 7 if anything would change.")
@click.option("--force", is_flag=True, help="Overwrite later edits from the browser.")
@click.option("--replace-trigger", is_flag=True, help="Take a queue's trigger from the agent that has it.")
@over_the_api
def apply(client: "Client", as_json: bool, file: BinaryIO, dry_run: bool, check: bool, **options: bool) -> None:
    """Publish a process file, all or nothing. FILE may be - for standard input."""
    from casework_client.api import Call

    is_preview = dry_run or check
    call = Call("POST", "/process/diff" if is_preview else "/process", file.read(), options, "application/yaml")
    reply = client.api.send(call).json()
    if as_json:
        show_json(reply)
    else:
        for change in reply["changes"]:
            for line in change.get("diff", "").split("\n")[:-1]:
                click.secho(printable(line), fg=COLORS.get(line[:1]))
        for change in reply["changes"]:
            verb = f"Would {change['change'].removesuffix('d')}" if is_preview else change["change"].capitalize()
            click.echo(f"{verb} {change['kind']} {change['slug']}")
        if not reply["changed"]:
            click.echo("Nothing to change.")
    if check and reply["changed"]:
        raise click.exceptions.Exit(Exit.NOT_CLEAN)


@click.command()
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@over_the_api
def export(client: "Client", as_json: bool, output: Path | None) -> None:
    """Print the live set-up as a process file, which applies back with no change."""
    from casework_client.api import Call

    content = client.api.send(Call("GET", "/process" if as_json else "/process/export")).content
    if output is None:
        return click.echo(content, nl=as_json)
    try:
        output.write_bytes(content)
    except OSError as error:
        raise click.FileError(str(output), error.strerror) from error
    return None


@click.command()
@over_the_api
def schema(client: "Client", as_json: bool) -> None:
    """Print the JSON Schema of a process file."""
    show_json(client.api.get("/process/schema.json"))
