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

STATUSES = ("open", "approved", "rejected", "answered", "withdrawn", "all")


@click.group()
def requests() -> None:
    """List, show and answer the questions and approvals that runs put to people."""


@requests.command("list")
@click.option("--status", type=click.Choice(STATUSES), default="open", show_default=True)
@click.option("--case", type=click.UUID)
@click.option("--mine", is_flag=True, help="Only those in your inbox.")
@limit_option
@over_the_api
def list_requests(client: "Client", status: str, **options: Any) -> None:
    """Oldest first."""
    columns = ["id", "kind", "status", "agent", "deadline_at", "title"]
    show_list(client, "/requests", columns, status=None if status == "all" else status, **options)


@requests.command("show")
@click.argument("request", type=click.UUID)
@over_the_api
def show_request(client: "Client", as_json: bool, request: UUID) -> None:
    """With its arguments or choices, and the decisions so far."""
    show(client.api.get(at("requests", request)), as_json)


@requests.command()
@click.argument("request", type=click.UUID)
@click.argument("answer", required=False)
@click.option("--approve", is_flag=True)
@click.option("--reject", is_flag=True)
@click.option("--done", is_flag=True, help="A call that is in doubt was made already.")
@click.option("--comment")
@click.option("--arguments", type=JsonFields(), help="Approve these fields in place of the request's.")
@click.option("--version", type=int, help="The version that you saw, if the request has been edited.")
@over_the_api
def answer(client: "Client", as_json: bool, request: UUID, **fields: Any) -> None:
    """Give a question its ANSWER, or approve or reject an approval."""
    decisions = [decision for decision in ("approve", "reject", "done") if fields.pop(decision)]
    if len(decisions) + (fields["answer"] is not None) != 1:
        raise click.UsageError("Give exactly one of ANSWER, --approve, --reject and --done.")
    body = given(decision=next(iter(decisions), None), **fields)
    found = client.api.post(at("requests", request, "answer"), body)
    is_open = found["status"] == "open"
    show(found, as_json, "Approved. It needs one more approval." if is_open else f"{found['status'].capitalize()}.")
