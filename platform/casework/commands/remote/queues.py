from typing import TYPE_CHECKING

import click

from casework.commands.remote.calling import (
    at,
    given,
    limit_option,
    over_the_api,
    queue_argument,
    show_list,
)
from casework.commands.remote.showing import Column, show

if TYPE_CHECKING:
    from casework_client import Client

OPEN_AND_ENDED = ("pending", "in_progress", "needs_input", "postponed", "completed", "failed")


def _count(status: str) -> Column:
    return status, lambda queue: f"{queue['counts'][status]:,}"


@click.group()
def queues() -> None:
    """List, show, add, pause and resume queues."""


@queues.command("list")
@limit_option
@over_the_api
def list_queues(client: "Client", as_json: bool, limit: int) -> None:
    """With their cases by status."""
    paused: Column = ("paused", lambda queue: queue["paused"] or None)
    columns = ["slug", *map(_count, OPEN_AND_ENDED), "consumer", paused, "name"]
    show_list(client, "/queues", columns, limit=limit, as_json=as_json)


@queues.command("show")
@queue_argument
@over_the_api
def show_queue(client: "Client", as_json: bool, queue: str) -> None:
    """Its settings and counts."""
    show(client.api.get(at("queues", queue)), as_json)


@queues.command()
@click.argument("slug")
@click.option("--name", help="Shown on its pages; made from the slug if left out.")
@over_the_api
def add(client: "Client", as_json: bool, slug: str, name: str | None) -> None:
    """Create a queue, unless it exists. Its other settings belong in a process file."""
    show(client.api.request("PUT", at("queues", slug), given(name=name)), as_json, f"The queue {slug} is ready.")


@queues.command()
@queue_argument
@click.option("--reason")
@over_the_api
def pause(client: "Client", as_json: bool, queue: str, reason: str | None) -> None:
    """Start no new runs. Those under way finish."""
    show(client.api.post(at("queues", queue, "pause"), given(reason=reason)), as_json, f"Paused {queue}.")


@queues.command()
@queue_argument
@over_the_api
def resume(client: "Client", as_json: bool, queue: str) -> None:
    """Let runs start again."""
    show(client.api.post(at("queues", queue, "resume")), as_json, f"Resumed {queue}.")
