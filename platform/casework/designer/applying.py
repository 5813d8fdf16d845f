from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, NoReturn

from pydantic import BeforeValidator, Field, ValidationError

from agents.budgets import unpriced_caps
from agents.documents import DocumentText, save_document
from agents.models import Source
from agents.publishing import CannotPublish, lock_set_up, publish_agents
from agents.specs import AgentSpec
from casework.designer.applying_triggers import apply_triggers
from casework.designer.yaml_reading import Document, Unreadable
from casework.oversight.alert_settings import AlertChoices, choose_alerts, describe_choices
from core import db, limits
from core.errors import Conflict, Invalid, TooLarge
from core.jsontext import JsonObject
from core.validation import MOST_ERRORS, Input, Path, Slug, faults, spell_path
from queues.defining import QueueSettings, define_queue
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.roles import Permission


def _blank_is_empty(value: Any) -> Any:
    return {} if value is None else value


BLANK_IS_EMPTY = BeforeValidator(_blank_is_empty)


class QueueEntry(QueueSettings):
    # Stored apart from the queue. Null, like {}, goes back to the workspace's.
    alerts: AlertChoices | None = Field(None, exclude=True)


class ProcessFile(Input):
    queues: Annotated[dict[Slug, Annotated[QueueEntry, BLANK_IS_EMPTY]], BLANK_IS_EMPTY] = {}
    documents: Annotated[dict[Slug, DocumentText], BLANK_IS_EMPTY] = {}
    agents: Annotated[dict[Slug, AgentSpec], BLANK_IS_EMPTY] = {}
    triggers: Annotated[dict[Slug, JsonObject], BLANK_IS_EMPTY] = {}


def _refusal(found: Iterable[tuple[int, Path, str]]) -> Invalid:
    errors = defaultdict(list)
    for line, path, message in sorted(found, key=lambda fault: fault[0])[:MOST_ERRORS]:
        errors[spell_path(path)].append(f"On line {line}: {message}")
    return Invalid(errors, code="invalid_process")


def _read(source: bytes) -> tuple[Document, ProcessFile]:
    if len(source) > limits.PROCESS_FILE_BYTES:
        raise TooLarge(f"A process file holds at most {limits.PROCESS_FILE_BYTES // limits.MEGABYTE} MB. Split it.")
    try:
        document = Document(source)
    except Unreadable as error:
        raise _refusal([(error.line, error.path, str(error))]) from None
    if document.value is None:
        raise _refusal([(1, (), 'The file is empty. Write "queues" and "agents" in it.')])
    try:
        return document, ProcessFile.model_validate(document.value)
    except ValidationError as error:
        raise _refusal((document.line_of(path), path, text) for path, text in faults(ProcessFile, error)) from None


def _apply_queue(actor: Actor, slug: str, entry: QueueEntry, force: bool) -> str:
    change = define_queue(actor=actor, slug=slug, settings=entry, force=force)
    if "alerts" in entry.model_fields_set:
        queue, wanted = Queue.objects.get(workspace=actor.workspace, slug=slug), entry.alerts or AlertChoices()
        now = AlertChoices.model_validate(describe_choices(actor, queue))
        if (set(now.off), now.max_wait) != (set(wanted.off), wanted.max_wait):
            choose_alerts(actor=actor, queue=queue, choices=wanted)
            return "created" if change == "created" else "updated"
    return change


@db.atomic
def apply_process(
    *, actor: Actor, source: bytes, replace_trigger: bool = False, force: bool = False
) -> list[JsonObject]:
    """Publish a process file, all or nothing, and return what changed."""
    actor.require(Permission.BUILD)
    document, process = _read(source)
    lock_set_up(actor)

    def refuse(found: Iterable[tuple[Path, str]], conflict: str = "") -> NoReturn:
        refusal = _refusal((document.line_of(path), path, text) for path, text in found)
        raise (Conflict(refusal.detail, code=conflict, errors=refusal.errors) if conflict else refusal) from None

    queues, documents = {}, {}
    for slug, settings in process.queues.items():
        try:
            queues[slug] = _apply_queue(actor, slug, settings, force)
        except Conflict as error:
            refuse([(("queues", slug), error.detail)], error.code)
        except Invalid as error:
            refuse((("queues", slug, field), texts[0]) for field, texts in error.errors.items())
    for slug, text in process.documents.items():
        try:
            documents[slug] = save_document(actor=actor, slug=slug, text=text, source=Source.FILE, force=force)
        except Conflict as error:
            refuse([(("documents", slug), error.detail)], error.code)
    try:
        agents = publish_agents(
            actor=actor, specs=process.agents, source=Source.FILE, replace_trigger=replace_trigger, force=force
        )
    except CannotPublish as error:
        refuse([(("agents", *path), text) for path, text in error.faults], error.conflict)
    for queue, sentence in unpriced_caps(actor.workspace):
        refuse([(("queues", queue, "max_cost") if queue else ("agents",), sentence)])
    triggers = apply_triggers(actor, process.triggers, force, refuse)
    return [
        {"kind": kind, "slug": slug, "change": change}
        for kind, outcomes in (("queue", queues), ("document", documents), ("agent", agents), ("trigger", triggers))
        for slug, change in outcomes.items()
        if change != "unchanged"
    ]
