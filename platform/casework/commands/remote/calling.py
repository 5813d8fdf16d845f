"""What the commands share: the client, common options, and failures as exit codes."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import click

from casework.commands.remote.showing import Column, printable, show_json, show_table

if TYPE_CHECKING:
    from casework_client import CaseworkError, Client

RETRY_SECONDS = 5
# What a command follows goes on through a restart of the server, so it waits longer.
OUTAGE_SECONDS = 120
PAGE = 1_000
Json = dict[str, Any]


class Exit(IntEnum):
    REFUSED = 1
    USAGE = 2
    NOT_FOUND = 3
    NOT_ALLOWED = 4
    CONFLICT = 5
    UNAVAILABLE = 6
    # The command did its job, and what it found is bad news.
    NOT_CLEAN = 7


BY_STATUS = {401: Exit.NOT_ALLOWED, 403: Exit.NOT_ALLOWED, 404: Exit.NOT_FOUND, 409: Exit.CONFLICT}
# The server's mends name the API's options.
AS_OPTIONS = {"force=true": "--force", "replace_trigger=true": "--replace-trigger"}


def _report(error: "CaseworkError", as_json: bool) -> Exit:
    from casework_client import ApiError, Unreachable, dumps

    problem: Json = {"code": "unreachable" if isinstance(error, Unreachable) else "client", "detail": str(error)}
    code = Exit.UNAVAILABLE if isinstance(error, Unreachable) else Exit.USAGE
    if isinstance(error, ApiError):
        problem = error.problem
        code = Exit.UNAVAILABLE if error.status >= 500 or error.status == 429 else Exit.REFUSED
        code = BY_STATUS.get(error.status, code)
    lines = [f"{field}: {text}" for field, texts in (problem.get("errors") or {}).items() for text in texts]
    text = "\n".join(f"Error: {printable(line)}" for line in lines or [problem["detail"]])
    for parameter, option in AS_OPTIONS.items():
        text = text.replace(parameter, option)
    click.echo(dumps(problem) if as_json else text, err=True)
    return code


def over_the_api(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command its `client`, and the option --json as `as_json`."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
    @functools.wraps(command)
    def run(*, as_json: bool, **options: Any) -> None:
        from casework_client import CaseworkError, Client

        logging.getLogger("casework_client").setLevel(logging.ERROR)
        try:
            with Client(retry_for=RETRY_SECONDS) as client:
                command(client=client, as_json=as_json, **options)
        except CaseworkError as error:
            raise click.exceptions.Exit(_report(error, as_json)) from None

    return run


def at(*parts: object) -> str:
    from casework_client.api import route

    return route(*parts)


def given(**fields: object) -> Json:
    """Without the options that were left out."""
    return {name: value for name, value in fields.items() if value not in (None, ())}


limit_option = click.option(
    "--limit", type=click.IntRange(0), default=50, show_default=True, help="The most to list; 0 for all."
)


def show_list(
    client: "Client", path: str, columns: Iterable[Column], *, limit: int, as_json: bool, **filters: object
) -> None:
    wanted = limit + 1 if limit else None
    rows = list(itertools.islice(client.api.each(path, limit=min(wanted or PAGE, PAGE), **filters), wanted))
    if as_json:
        show_json(rows[: limit or None])
    else:
        show_table(rows[: limit or None], columns)
    if len(rows) == wanted:
        click.echo("There are more. Raise --limit, or set it to 0 for all.", err=True)


def _complete_queue(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from casework_client import CaseworkError, Client
    from casework_client.api import Call

    try:
        reply = Client().api.try_once(Call("GET", "/queues", query={"limit": PAGE}, timeout=2))
        return [queue["slug"] for queue in reply.json()["results"] if queue["slug"].startswith(typed)]
    except CaseworkError:
        return []


queue_argument = click.argument("queue", shell_complete=_complete_queue)


class JsonFields(click.ParamType):  # type: ignore[type-arg]
    """A JSON object, or @FILE, or @- for standard input."""

    name = "json"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Json:
        from casework_client import dumps, loads

        try:
            fields = loads(click.File("rb").convert(value[1:], param, ctx).read() if value[:1] == "@" else value)
            dumps(fields)
        except (ValueError, RecursionError) as error:
            self.fail(f"This is not valid JSON: {error}", param, ctx)
        if not isinstance(fields, dict):
            self.fail('Give an object of named fields, such as {"amount": 10.50}.', param, ctx)
        return fields
