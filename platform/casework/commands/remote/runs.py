from typing import TYPE_CHECKING, Any
from uuid import UUID

import click

from casework.commands.remote.calling import (
    JsonFields,
    at,
    given,
    limit_option,
    over_the_api,
    show_list,
)
from casework.commands.remote.showing import show

if TYPE_CHECKING:
    from casework_client import Client


@click.group()
def runs() -> None:
    """List, show, add and stop runs."""


@runs.command("list")
@click.option("--agent")
@click.option("--status", help="Such as running, completed or failed.")
@click.option("--case", type=click.UUID)
@limit_option
@over_the_api
def list_runs(client: "Client", **options: Any) -> None:
    """Newest first."""
    show_list(client, "/runs", ["id", "agent", "status", "started_at", "case"], **options)


@runs.command("show")
@click.argument("run", type=click.UUID)
@over_the_api
def show_run(client: "Client", as_json: bool, run: UUID) -> None:
    """With its transcript and calls."""
    show(client.api.get(at("runs", run)), as_json)


@runs.command()
@click.argument("agent")
@click.option("--message")
@click.option("--data", type=JsonFields())
@click.option("--key", help="A second run with this key is not started.")
@over_the_api
def add(client: "Client", as_json: bool, agent: str, **fields: Any) -> None:
    """Start a producer, and print the id of its input, which `cases timeline` takes."""
    started = client.api.post(at("agents", agent, "run"), given(**fields))
    show(started, as_json, started["id"])


@runs.command()
@click.argument("run", type=click.UUID)
@over_the_api
def stop(client: "Client", as_json: bool, run: UUID) -> None:
    """End a run, and fail its case."""
    show(client.api.post(at("runs", run, "stop")), as_json, f"Stopped {run}.")
