"""An import's life: the upload stores checked rows in chunks, and the dispatcher turns them into cases."""

import logging
import time
from collections.abc import Iterator
from uuid import UUID

import msgspec
from django.db.models import OuterRef, Subquery

from agents.engine.adding import add_cases
from casework.intake.columns import BadRow
from casework.intake.models import Import, ImportChunk
from casework.intake.options import ImportOptions
from casework.intake.table import Table
from core import db, jsontext, limits
from core.errors import Forbidden, Problem
from core.live import hints
from core.text import clip, storable
from core.validation import parse
from queues import topics
from queues.models import Queue
from queues.new_cases import NewCase
from workspaces import audit
from workspaces.actor import Actor
from workspaces.roles import Permission

__all__ = ["ImportOptions", "import_pass", "start_import"]

logger = logging.getLogger(__name__)

CHUNK_BYTES = 2 * limits.MEGABYTE
PASS_SECONDS = 1.0


def start_import(*, actor: Actor, queue: Queue, file_name: str, content: bytes, options: ImportOptions) -> Import:
    actor.require(Permission.ADD_CASES, queue)
    if actor.membership is None:
        raise Forbidden("Only a member may import a file, since its cases are added with their rights.")
    return _store(actor, queue, storable(clip(file_name, limits.NAME_CHARS)), Table(content, options))


@db.atomic
def _store(actor: Actor, queue: Queue, file_name: str, table: Table) -> Import:
    upload = Import.objects.create(
        workspace=actor.workspace, queue=queue, uploader=actor.membership, file_name=file_name, rows=table.rows
    )
    for number, cases in enumerate(_chunks(upload, table)):
        ImportChunk.objects.create(workspace=actor.workspace, source=upload, number=number, cases=cases)
    _save_progress(upload)
    audit.record(actor, "import.started", upload.id, file_name, after={"queue": queue.slug, "rows": upload.rows})
    hints.send(hints.Audience.DISPATCHER, ["chores"])
    return upload


def _chunks(upload: Import, table: Table) -> Iterator[list[msgspec.Raw]]:
    """The good rows, as JSON. The bad ones are noted on `upload`."""
    chunk: list[msgspec.Raw] = []
    size = 0
    for line, case in table.cases():
        if isinstance(case, BadRow):
            upload.rejected += 1
            if upload.rejected <= limits.IMPORT_ERRORS:
                upload.errors.append({"line": line, "detail": str(case)})
            continue
        chunk.append(msgspec.Raw(jsontext.encode(case)))
        size += len(chunk[-1])
        if len(chunk) == limits.BATCH or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _save_progress(upload: Import) -> None:
    if upload.created + upload.duplicates + upload.rejected == upload.rows:
        upload.status = Import.Status.DONE
    upload.save()
    hints.send(hints.Audience.WEB, [topics.queue(upload.queue_id)])


def import_pass() -> None:
    """Add chunks for a short while, and ask for another pass if that was not enough."""
    deadline = time.monotonic() + PASS_SECONDS
    while any(map(_take_turn, _in_turn())):
        if time.monotonic() >= deadline:
            hints.send(hints.Audience.DISPATCHER, ["chores"])
            return


def _in_turn() -> list[UUID]:
    """The workspace that has waited longest comes first, so that many imports earn it no more turns."""
    served = Import.objects.filter(workspace=OuterRef("workspace")).order_by("-updated_at").values("updated_at")[:1]
    running = Import.objects.filter(status=Import.Status.RUNNING)
    return list(running.order_by(Subquery(served).asc(), "updated_at").values_list("id", flat=True)[:100])


def _take_turn(import_id: UUID) -> bool:
    """False if another host has the import, or has finished it."""
    try:
        return _add_chunk(import_id)
    except Problem as problem:
        return _fail(import_id, problem.detail)
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("Import %s failed", import_id)
        return _fail(import_id, "Casework hit an error of its own. It is in the server's log.")


def _lock(import_id: UUID) -> Import | None:
    """One host at a time, which keeps the file's order."""
    return Import.objects.select_for_update(skip_locked=True).filter(id=import_id, status=Import.Status.RUNNING).first()


@db.atomic
def _add_chunk(import_id: UUID) -> bool:
    if (upload := _lock(import_id)) is None:
        return False
    uploader = upload.uploader
    if uploader is None or not uploader.user.is_active:
        raise Forbidden("The person who uploaded this file is no longer a member.")
    actor = Actor.of(uploader)
    if not actor.may(Permission.ADD_CASES):
        raise Forbidden(f"{actor.name}, who uploaded this file, may no longer add cases.")
    chunk = upload.chunks.earliest("number")
    cases = [parse(NewCase, case) for case in chunk.cases]
    source = {"import": upload.id, "file": upload.file_name}
    created = sum(case.created for case in add_cases(actor=actor, queue=upload.queue, cases=cases, source=source))
    chunk.delete()
    upload.created += created
    upload.duplicates += len(cases) - created
    _save_progress(upload)
    return True


@db.atomic
def _fail(import_id: UUID, cause: str) -> bool:
    if (upload := _lock(import_id)) is None:
        return False
    left = upload.rows - upload.rejected - upload.created - upload.duplicates
    upload.status = Import.Status.FAILED
    upload.reason = f"{cause} Rows not added, at the end of the file: {left:,}."
    ImportChunk.objects.filter(source=upload).delete()
    _save_progress(upload)
    return True
