"""The tools that every model agent has. Each checks its arguments and calls the same engine action as the API."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from agents.describing import describe_case, describe_cases
from agents.engine.amending import Labels
from agents.engine.orders import Ending, Update
from agents.engine.relabeling import relabel
from agents.engine.settling import Settlement, settle_one
from agents.engine.state import Hold
from agents.engine.updating import update_case
from agents.grants import Grant
from agents.requests.asking import Choices
from agents.runner.briefing import SHOWN_FIELDS
from agents.runner.duvo_words import CLAIM_CASE, as_the_procedure_says, in_our_words, mentions
from core import limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.plain_schemas import plain_schema
from core.text import suggest
from core.validation import AS_STRING, FILLED, Input, Note, parse
from queues.data import Data
from queues.finding import CaseFilter, find_cases
from queues.models import Case, Queue
from queues.priorities import PriorityName
from queues.signals import SignalName
from queues.working_time import When
from workspaces.actor import Actor

ASK_PERSON = "ask_person"
UNTIL = "A duration such as 30m, 2h or 3d; working days or hours such as 3wd or 4wh; or an ISO 8601 time with a zone."
RESERVED_NAMES = (
    *("update_case", "list_cases", "add_cases", "read_attachment", ASK_PERSON),
    *("complete_case", "fail_case", "postpone_case", "request_handover"),
)


class UpdateCase(Input):
    """Record fields or a note on this case. Fields that you do not name are kept."""

    data: Annotated[Data | None, Field(description="Fields to set.")] = None
    unset: Annotated[list[str] | None, Field(description="Names of fields to remove.")] = None
    note: Note | None = None


class Relabel(UpdateCase):
    """Record fields or a note on this case, or change its title or labels. Fields that you do not name are kept."""

    title: Annotated[str, Field(max_length=limits.TITLE_CHARS), FILLED] | None = None
    labels: Annotated[Labels, Field(description="Labels to add.")] = []


class ClaimCase(Input):
    """Read this run's case. It is claimed for you already."""


class ListCases(CaseFilter):
    """Look up cases in a queue, newest first."""

    queue: str | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 10


class CaseToAdd(Input):
    title: str
    data: JsonObject = {}
    key: Annotated[str | None, Field(description="Adding the same key again adds nothing.")] = None
    priority: Annotated[PriorityName, WithJsonSchema({"type": "string", "enum": ["low", "normal", "high"]})] = "normal"
    labels: list[str] = []
    due_at: Annotated[str | None, Field(description="A time, or a duration such as 2d or 3wd.")] = None
    attachments: Annotated[list[str], Field(description="Names of this case's attachments to give it.")] = []


class AddCases(Input):
    """Add new cases to a queue."""

    queue: str | None = None
    cases: Annotated[list[CaseToAdd], Field(min_length=1, max_length=limits.BATCH)]


class AskPerson(Input):
    """Ask a person, when the procedure needs something that you cannot find out. The result is their answer."""

    question: Annotated[Note, FILLED]
    choices: Annotated[Choices, Field(description="The possible answers, if there is a fixed set.")] = []


class _Ends(Input):
    data: Annotated[Data | None, Field(description="Fields to set on the case.")] = None
    note: Note | None = None


class CompleteCase(_Ends):
    """End the case as done."""


class FailCase(_Ends):
    """End the case as failed, because it needs a person."""

    reason: Annotated[Note, Field(description="What is wrong, for a clerk to act on.")]


class FailInput(FailCase):
    """End the run as failed. A person gets its input."""

    cause: Annotated[Literal["manual_review"] | None, Field(description="If the input is not clear.")] = None


class PostponeCase(_Ends):
    """Put the case aside. It comes back to you later, with its data."""

    until: Annotated[When, AS_STRING, Field(description=UNTIL)]
    reason: Note | None = None
    wake_on_signals: Annotated[
        list[SignalName], Field(description="Come back sooner at a signal with one of these names.")
    ] = []


class PostponeParent(PostponeCase):
    """Put the case aside. It comes back to you later, with its data."""

    wake_on_children: Annotated[
        bool, Field(description="Come back sooner, with their results, once the cases that you added have closed.")
    ] = False


class RequestHandover(_Ends):
    """Pass the case to another agent. Say in the note what it needs to know."""

    to: str


@dataclass(frozen=True)
class Tool:
    description: str
    schema: JsonObject
    # Set for a tool that acts only on the database, and `grant` for one of a connection's.
    call: Callable[[JsonObject], object] | None = None
    ends: bool = False
    grant: Grant | None = None


def _tool(
    arguments: type[Input],
    call: Callable[[Any], object],
    *,
    ends: bool = False,
    **choices: list[str],
) -> Tool:
    schema = plain_schema(arguments)
    narrowed = {field: {"type": "string", "enum": values} for field, values in choices.items()}
    schema = schema | {"properties": schema["properties"] | narrowed}
    return Tool(arguments.__doc__ or "", schema, lambda given: call(parse(arguments, in_our_words(given))), ends)


def _update(hold: Hold, arguments: UpdateCase) -> object:
    return {"changed": list(update_case(hold=hold, update=parse(Update, dict(arguments))).changes)}


def _relabel(hold: Hold, arguments: Relabel) -> object:
    """Its transaction is the journal's, so a refusal of either part undoes both."""
    changed = relabel(hold=hold, title=arguments.title, labels=arguments.labels)
    update = Update(data=arguments.data, unset=arguments.unset, note=arguments.note)
    return {"changed": [*update_case(hold=hold, update=update).changes, *changed]}


def _claim(hold: Hold, arguments: ClaimCase) -> object:
    case = describe_case(Case.objects.get(id=hold.case_id), None)
    return {field: case[field] for field in SHOWN_FIELDS}


def _add(hold: Hold, arguments: AddCases) -> object:
    children = [case.model_dump() | {"queue": arguments.queue} for case in arguments.cases]
    return update_case(hold=hold, update=parse(Update, {"add": children})).receipt()


def _list(hold: Hold, queues: list[str], arguments: ListCases) -> object:
    slug = arguments.queue or queues[0]
    if slug not in queues:
        raise Invalid.field("queue", f'You may not look into "{slug}". {suggest(slug, queues)}')
    queue = Queue.objects.get(workspace_id=hold.setup.workspace_id, slug=slug)
    cases = find_cases(Actor.platform(queue.workspace), queue, arguments, limit=arguments.limit)
    shown = ("id", "title", "key", "status", "reason", "data", "created_at")
    return {"cases": [{field: case[field] for field in shown} for case in describe_cases(cases, None)]}


def _end(hold: Hold, ending: str, arguments: _Ends) -> object:
    given = dict(arguments) | {"ending": ending}
    wake_on = {name: value for name in ("signals", "children") if (value := given.pop(f"wake_on_{name}", None))}
    case = settle_one(Settlement(hold, parse(Ending, given | {"wake_on": wake_on or None})))
    return {"status": case.status}


def case_tools(hold: Hold, queue: str | None, targets: list[str]) -> dict[str, Tool]:
    """Only the tools that the agent's set-up gives it a use for. A producer run has no `queue`."""
    spec = hold.setup.spec
    queues = list(dict.fromkeys([*filter(None, [queue]), *spec.consumes, *spec.adds_to]))
    tools = {
        "update_case": _tool(UpdateCase, partial(_update, hold)),
        "list_cases": _tool(ListCases, partial(_list, hold, queues), queue=queues),
        ASK_PERSON: Tool(AskPerson.__doc__ or "", plain_schema(AskPerson)),
        "complete_case": _tool(CompleteCase, partial(_end, hold, "complete"), ends=True),
        "fail_case": _tool(FailCase if queue else FailInput, partial(_end, hold, "fail"), ends=True),
        "postpone_case": _tool(
            PostponeParent if spec.adds_to else PostponeCase, partial(_end, hold, "postpone"), ends=True
        ),
    }
    if not queues:
        del tools["list_cases"]
    if spec.adds_to:
        tools["add_cases"] = _tool(AddCases, partial(_add, hold), queue=spec.adds_to)
    if targets:
        tools["request_handover"] = _tool(RequestHandover, partial(_end, hold, "handover"), ends=True, to=targets)
    procedure = spec.procedure or ""
    if queue and mentions(procedure, CLAIM_CASE):
        tools[CLAIM_CASE] = _tool(ClaimCase, partial(_claim, hold))
        if mentions(procedure, "update_case") and mentions(procedure, "(title|labels?)"):
            tools["update_case"] = _tool(Relabel, partial(_relabel, hold))
    return {name: replace(tool, schema=as_the_procedure_says(tool.schema, procedure)) for name, tool in tools.items()}
