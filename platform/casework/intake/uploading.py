"""Starts an import: reads the whole file, and stores its records in chunks for the dispatcher."""

from collections.abc import Iterable, Iterator
from typing import IO

import msgspec

from agents.engine.carrying_over import require_right_to_carry_over
from casework.intake.models import Import, ImportChunk
from casework.intake.options import ImportOptions
from casework.intake.rows import Record, too_large
from casework.intake.surveying import Survey
from core import db, jsontext, limits
from core.errors import Forbidden
from core.live import hints
from core.text import clip, storable
from queues import topics
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

CHUNK_BYTES = 2 * limits.MEGABYTE


def new_import(actor: Actor, queue: Queue, file_name: str, status: Import.Status) -> Import:
    actor.require(Permission.ADD_CASES, queue)
    if actor.membership is None:
        raise Forbidden("Only a member may import a file, since its cases are added with their rights.")
    return Import.objects.create(
        workspace=actor.workspace,
        queue=queue,
        uploader=actor.membership,
        api_key_id=actor.api_key.id if actor.api_key else None,
        file_name=storable(clip(file_name, limits.NAME_CHARS)),
        status=status,
    )


@db.atomic
def start_import(*, actor: Actor, queue: Queue, file_name: str, file: IO[bytes], options: ImportOptions) -> Import:
    return start(actor, new_import(actor, queue, file_name, Import.Status.RUNNING), file, options)


def start(actor: Actor, upload: Import, file: IO[bytes], options: ImportOptions) -> Import:
    """A refusal may come at the file's end. The caller's transaction then takes the chunks back."""
    queue = upload.queue
    survey = Survey(file, upload.file_name, options, queue.schema, actor.workspace.time_zone)
    for number, records in enumerate(_chunks(survey.records())):
        ImportChunk.objects.create(workspace=actor.workspace, source=upload, number=number, records=records)
    if survey.recognition and survey.recognition.has_history:
        require_right_to_carry_over(actor, queue)
    upload.stored_plan, upload.rows, upload.status = (
        msgspec.to_builtins(survey.plan()),
        survey.rows,
        Import.Status.RUNNING,
    )
    upload.save()
    audit.record(actor, "import.started", upload.id, upload.file_name, after={"queue": queue.slug, "rows": upload.rows})
    hints.send(hints.Audience.WEB, [topics.queue(queue.id)])
    hints.send(hints.Audience.DISPATCHER, ["chores"])
    return upload


def _chunks(records: Iterable[Record]) -> Iterator[list[msgspec.Raw]]:
    chunk: list[msgspec.Raw] = []
    size = total = 0
    for record in records:
        chunk.append(msgspec.Raw(jsontext.encode(record)))
        size += len(chunk[-1])
        if total + size > limits.IMPORT_NAME_BYTES:
            raise too_large(f"{limits.IMPORT_NAME_BYTES // limits.MEGABYTE} MB with the column names in every row")
        if len(chunk) == limits.BATCH or size >= CHUNK_BYTES:
            yield chunk
            chunk, size, total = [], 0, total + size
    if chunk:
        yield chunk
