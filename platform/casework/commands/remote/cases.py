import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import UUID

import click

from casework.commands.remote.calling import (
    OUTAGE_SECONDS,
    Exit,
    Json,
    JsonFields,
    at,
    given,
    limit_option,
    over_the_api,
    queue_argument,
    show_list,
)
from casework.commands.remote.showing import cell, show, show_json

if TYPE_CHECKING:
    from casework_client import Client

CLOSED = ("completed", "failed", "canceled")
STATUSES = ("pending", "in_progress", "needs_input", "postponed", *CLOSED)
POLL_SECONDS = 0.5

case_argument = click.argument("case", type=click.UUID)


@click.group()
def cases() -> None:
    """List, show, add, signal, retry and cancel cases, and follow a timeline."""


@cases.command("list")
@queue_argument
@click.option("--status", type=click.Choice(STATUSES))
@click.option("--key")
@click.option("--search", help="Words of the title, key or data.")
@click.option("--label")
@click.option("--agent")
@click.option("--cause", help="Why it failed, such as worker_lost.")
@limit_option
@over_the_api
def list_cases(client: "Client", queue: str, **options: Any) -> None:
    """Newest first."""
    show_list(client, at("queues", queue, "cases"), ["id", "status", "agent", "key", "created_at", "title"], **options)


@cases.command("show")
@case_argument
@over_the_api
def show_case(client: "Client", as_json: bool, case: UUID) -> None:
    """Its state and data."""
    found = client.get(str(case)).raw
    show(dict(sorted(found.items(), key=lambda field: field[0] == "data")), as_json)


@cases.command()
@queue_argument
@click.argument("title")
@click.option("--data", type=JsonFields(), help="A JSON object, or @FILE, or @- for standard input.")
@click.option("--key", help="A second add with this key gives the first case.")
@click.option("--priority", type=click.Choice(["low", "normal", "high"]))
@click.option("--label", "labels", multiple=True)
@click.option("--due-at", help="A time with a zone, or a duration such as 2d.")
@click.option("--correlation-id")
@click.option("--file", "files", multiple=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@over_the_api
def add(client: "Client", as_json: bool, queue: str, title: str, **fields: Any) -> None:
    """Add a case, and print its id."""
    added = client.add(queue, title, **given(**fields))
    show({"id": added.id, "created": added.created, "data_differs": added.data_differs}, as_json, added.id)
    if not (added.created or as_json):
        differs = ", whose data differs" if added.data_differs else ""
        click.echo(f"Nothing was added: the key belongs to this case{differs}.", err=True)


@cases.command()
@case_argument
@click.argument("name")
@click.option("--data", type=JsonFields())
@over_the_api
def signal(client: "Client", as_json: bool, case: UUID, name: str, data: Json | None) -> None:
    """Send a signal, which wakes the case if it waits for it."""
    show(client.api.post(at("cases", case, "signals"), given(name=name, data=data)), as_json)


@cases.command()
@case_argument
@click.option("--reason")
@over_the_api
def retry(client: "Client", as_json: bool, case: UUID, reason: str | None) -> None:
    """Put a closed case back in line."""
    show(client.retry(str(case), reason).raw, as_json, f"{case} is back in line.")


@cases.command()
@case_argument
@click.option("--reason")
@over_the_api
def cancel(client: "Client", as_json: bool, case: UUID, reason: str | None) -> None:
    """Close an open case."""
    show(client.cancel(str(case), reason).raw, as_json, f"Canceled {case}.")


def _show_event(event: Json, as_json: bool) -> None:
    if as_json:
        return show_json(event)
    who = cell(event["actor"] or event["agent"])
    return click.echo(f"{cell(event['at'], 'at')}  {event['type']:<17}  {who:<12}  {cell(event['detail'])}".rstrip())


@cases.command()
@case_argument
@click.option("-f", "--follow", is_flag=True, help="Go on until it closes, and exit with 7 unless it is completed.")
@over_the_api
def timeline(client: "Client", as_json: bool, case: UUID, follow: bool) -> None:
    """Its events, oldest first. With --json, one on each line."""
    seen = 0
    while True:
        # Before the events, so that those of a case that has closed are all there.
        now = client.get(str(case))
        if now.raw["version"] > seen:
            for event in client.api.each(at("cases", case, "timeline"), cursor=seen):
                _show_event(event, as_json)
                seen = event["seq"]
        if not follow or now.status == "completed":
            return
        if now.status in CLOSED:
            raise click.exceptions.Exit(Exit.NOT_CLEAN)
        client.api.retry_for = OUTAGE_SECONDS
        time.sleep(POLL_SECONDS)


@cases.command()
@case_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON, one event on each line.")
@click.pass_context
def follow(ctx: click.Context, case: UUID, as_json: bool) -> None:
    """The same as timeline --follow."""
    ctx.invoke(timeline, case=case, follow=True, as_json=as_json)
