"""Tools that only read. Their pages are short, since a model must read all that it is given."""

import threading
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from agents import assistants
from agents.describing import describe_agent, describe_case, describe_cases, describe_events, notes_on
from agents.engine.attaching import attachments_of_run
from agents.models import Agent, Assignment
from casework.mcp.tools import Caller, Illustrated, Tool, as_data
from core import jsontext
from core.errors import NotFound, Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug
from queues.attachments.describing import attachments_on, describe_attachment
from queues.attachments.models import Attachment
from queues.attachments.reading import read_page
from queues.counts import counts
from queues.defining import pause_of
from queues.finding import CaseFilter, find_cases
from queues.models import Case, Event, Queue
from workspaces.roles import Permission

PAGE = 100
LISTED_DATA_BYTES = 2_000
CASE_FIELDS = ("id", "title", "key", "status", "priority", "labels", "agent", "reason", "due_at", "created_at", "data")
AGENT_FIELDS = ("slug", "name", "kind", "consumes", "adds_to", "hands_over_to", "paused")

# Each holds one of the web process's few threads while another process parses the file.
_readers = threading.BoundedSemaphore(2)


class _Page(Input):
    limit: Annotated[int, Field(ge=1, le=PAGE)] = 20

    def of(self, name: str, items: Sequence[JsonObject], cursor_field: str) -> JsonObject:
        """`items` holds one more than the limit if another page follows."""
        following = items[self.limit - 1][cursor_field] if len(items) > self.limit else None
        return {name: items[: self.limit], "next_cursor": following}


class _PageBySlug(_Page):
    limit: Annotated[int, Field(ge=1, le=PAGE)] = PAGE
    cursor: Slug = ""


class ListQueues(_PageBySlug):
    """List the queues, each with its count of cases by status and the agent that consumes it."""


def _describe(queues: Sequence[Queue]) -> list[JsonObject]:
    by_status = counts([queue.id for queue in queues])
    consumers = dict(Assignment.objects.filter(queue__in=queues, trigger=True).values_list("queue_id", "agent__slug"))
    return [
        {"slug": queue.slug, "name": queue.name, "consumer": consumers.get(queue.id), "counts": by_status[queue.id]}
        | pause_of(queue)
        for queue in queues
    ]


def _list_queues(caller: Caller, page: ListQueues) -> JsonObject:
    queues = caller.actor.visible(Queue).filter(slug__gt=page.cursor).order_by("slug")
    return page.of("queues", _describe(list(queues[: page.limit + 1])), "slug")


class GetQueue(Input):
    """Show a queue, with the JSON Schema that its cases' data must fit, if it has one."""

    queue: Slug


def _get_queue(caller: Caller, wanted: GetQueue) -> JsonObject:
    queue = caller.actor.find(Queue, slug=wanted.queue)
    return _describe([queue])[0] | {"schema": queue.schema}


class ListAgents(_PageBySlug):
    """List the agents. An assistant can work as one whose kind is worker."""


def _list_agents(caller: Caller, page: ListAgents) -> JsonObject:
    agents = caller.actor.visible(Agent).filter(slug__gt=page.cursor).order_by("slug")[: page.limit + 1]
    described = [{field: each.get(field) for field in AGENT_FIELDS} for each in map(describe_agent, agents)]
    return page.of("agents", described, "slug")


class ListCases(_Page, CaseFilter):
    """List a queue's cases, newest first, by status, key or words to search for. To read on, pass the result's
    next_cursor as the cursor."""

    queue: Slug
    cursor: Id | None = None


def _in_brief(case: JsonObject) -> JsonObject:
    brief = {field: case[field] for field in CASE_FIELDS}
    if len(jsontext.encode(case["data"])) > LISTED_DATA_BYTES:
        del brief["data"]
        brief["data_left_out"] = "It is long. Read it with get_case."
    return brief


def _list_cases(caller: Caller, page: ListCases) -> JsonObject:
    queue = caller.actor.find(Queue, slug=page.queue)
    cases = find_cases(caller.actor, queue, page, limit=page.limit + 1, before=page.cursor)
    return as_data(page.of("cases", [_in_brief(case) for case in describe_cases(cases, caller.actor)], "id"))


class GetCase(Input):
    """Show a case with all its data, its notes and the list of its attachments."""

    case: Id


def _get_case(caller: Caller, wanted: GetCase) -> JsonObject:
    case = caller.actor.find(Case, id=wanted.case)
    attachments = [describe_attachment(each) for each in attachments_on([case.id])[case.id]]
    notes = notes_on([case.id])[case.id]
    return as_data({"case": describe_case(case, caller.actor), "notes": notes, "attachments": attachments})


class GetTimeline(_Page):
    """Show what has happened to a case, oldest first."""

    case: Id
    cursor: Annotated[int, Field(ge=0, le=2**31)] = 0


def _get_timeline(caller: Caller, page: GetTimeline) -> JsonObject:
    events = Event.objects.filter(case_id=caller.actor.find(Case, id=page.case).id, seq__gt=page.cursor)
    return as_data(page.of("events", describe_events(events.order_by("seq")[: page.limit + 1], caller.actor), "seq"))


class ReadAttachment(Input):
    """Read an attachment, by its id: text, a PDF or an image. Name the run if it is on a case that you hold."""

    attachment: Id
    run: Id | None = None
    page: Annotated[int, Field(ge=1, le=1_000_000, description="To read on, the last result's next_page.")] = 1


def _attachment(caller: Caller, wanted: ReadAttachment) -> Attachment:
    if wanted.run is None:
        return caller.actor.find(Attachment, id=wanted.attachment)
    for attachment in attachments_of_run(assistants.hold_for(actor=caller.actor, run_id=wanted.run)):
        if attachment.id == wanted.attachment:
            return attachment
    raise NotFound(f'The case of this run has no attachment "{wanted.attachment}".')


def _read_attachment(caller: Caller, wanted: ReadAttachment) -> JsonObject | Illustrated:
    attachment = _attachment(caller, wanted)
    if not _readers.acquire(timeout=2):
        raise Problem("Other attachments are being read. Try again in a moment.", code="busy")
    try:
        facts, shown = read_page(attachment, wanted.page)
    finally:
        _readers.release()
    facts = as_data({"name": attachment.name} | facts)
    return Illustrated(facts, facts["shown_as"], shown, f"casework:attachments/{attachment.id}") if shown else facts


TOOLS = (
    Tool("list_queues", ListQueues, _list_queues),
    Tool("get_queue", GetQueue, _get_queue),
    Tool("list_agents", ListAgents, _list_agents),
    Tool("list_cases", ListCases, _list_cases),
    Tool("get_case", GetCase, _get_case),
    Tool("get_timeline", GetTimeline, _get_timeline),
    Tool("read_attachment", ReadAttachment, _read_attachment, (Permission.VIEW, Permission.WORK)),
)
