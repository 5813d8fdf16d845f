import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from casework.commands.remote.calling import OUTAGE_SECONDS, Exit, Json, at, over_the_api, queue_argument
from casework.commands.remote.showing import printable, show

if TYPE_CHECKING:
    from casework_client import Client

POLL_SECONDS = 0.3
ERRORS_SHOWN = 20


def _done(upload: Json) -> int:
    return int(upload["created"] + upload["duplicates"] + upload["rejected"])


def _follow(client: "Client", upload: Json) -> Json:
    client.api.retry_for = OUTAGE_SECONDS
    bar = click.progressbar(length=upload["rows"], label="Importing", show_pos=True, file=sys.stderr)
    bar.hidden, said = not sys.stderr.isatty(), None
    try:
        with bar:
            while upload["status"] == "running":
                time.sleep(POLL_SECONDS)
                upload = client.api.get(at("imports", upload["id"]))
                bar.update(_done(upload) - bar.pos)
                if upload["waiting"] and upload["reason"] != said:
                    click.echo(f"\nWaiting: {printable(said := upload['reason'])}", err=True)
    except KeyboardInterrupt:
        click.echo(f"The import {upload['id']} goes on. To stop it, open the queue's Import page.", err=True)
        raise
    return upload


@click.command("import")
@queue_argument
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--title-column", help="Gives each case its title.")
@click.option("--key-column", multiple=True, help="Gives each case its key, so that no row is added twice.")
@click.option("--sheet")
@click.option("--encoding")
@click.option("--delimiter")
@click.option("--header-line")
@click.option("--decimal-mark", type=click.Choice(["comma", "point"]))
@click.option("--date-order", type=click.Choice(["day_first", "month_first"]))
@click.option("--footers", type=click.Choice(["reject", "keep"]))
@click.option("--origin", type=click.Choice(["duvo", "uipath", "none"]), help="Whose export this is.")
@click.option("--references", type=click.Choice(["unique", "shared"]), help="Whether UiPath's references are keys.")
@click.option("--rejected", type=click.File("wb", lazy=True), help="Write the rows that were not added to this file.")
@click.option("--no-wait", is_flag=True, help="Return once the file is uploaded.")
@over_the_api
def import_file(
    client: "Client",
    as_json: bool,
    queue: str,
    file: Path,
    key_column: tuple[str, ...],
    rejected: BinaryIO | None,
    no_wait: bool,
    **options: str | None,
) -> None:
    """Add a case for each row of a CSV, XLSX, JSON or JSON Lines file."""
    from casework_client.api import Call

    fields = [("key_column", name) for name in key_column] + [(name, text) for name, text in options.items() if text]
    upload = client.api.send(Call.upload(at("queues", queue, "imports"), [file], fields)).json()
    if no_wait:
        return show(upload, as_json, f"Importing {upload['rows']:,} rows as {upload['id']}.")
    upload = _follow(client, upload)
    show(upload, as_json, "{created:,} created, {duplicates:,} duplicates, {rejected:,} rejected.".format(**upload))
    if upload["status"] == "done" and not upload["rejected"]:
        return None
    if rejected:
        rejected.write(client.api.send(Call("GET", at("imports", upload["id"], "rejected"))).content)
    if not as_json:
        lines = [f"Line {error['line']}: {error['detail']}" for error in upload["errors"][:ERRORS_SHOWN]]
        lines += ["For all of them, use --rejected FILE."] * (upload["rejected"] > ERRORS_SHOWN and not rejected)
        lines += [f"The import failed: {upload['reason']}"] * (upload["status"] == "failed")
        click.echo("\n".join(map(printable, lines)), err=True)
    raise click.exceptions.Exit(Exit.NOT_CLEAN)
