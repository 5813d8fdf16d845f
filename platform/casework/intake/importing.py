"""The dispatcher's part of an import: it turns the stored records into cases, a chunk at a time."""

import logging
import time
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import OuterRef, Q, Subquery

from agents.engine.adding import Added, add_cases
from agents.engine.carrying_over import CarriedCase, carry_over, takes_room
from agents.engine.room import BacklogFull
from casework.intake.forgetting import forget_old_imports
from casework.intake.models import Import, Rejections
from casework.intake.previewing import Outcome, outcome_of
from casework.intake.rows import Record
from core import clock, db
from core.clock import Now
from core.errors import Conflict, Forbidden, Problem
from core.live import hints
from queues import topics
from workspaces import audit
from workspaces.actor import Actor
from workspaces.api_keys import actor_again
from workspaces.roles import Permission

logger = logging.getLogger(__name__)

PASS_SECONDS = 1.0
RETRY_AFTER = timedelta(seconds=2)


def import_pass() -> None:
    """Add chunks for a short while, and ask for another pass if that was not enough."""
    forget_old_imports()
    deadline = time.monotonic() + PASS_SECONDS
    while any(map(_take_turn, _in_turn())):
        if time.monotonic() >= deadline:
            hints.send(hints.Audience.DISPATCHER, ["chores"])
            return


def _in_turn() -> list[UUID]:
    """The workspace that has waited longest comes first, so that many imports earn it no more turns."""
    served = Import.objects.filter(workspace=OuterRef("workspace")).order_by("-updated_at").values("updated_at")[:1]
    due = Q(retry_at=None) | Q(retry_at__lte=Now())
    running = Import.objects.filter(due, status=Import.Status.RUNNING, workspace__suspended_at=None)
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


def _lock(import_id: UUID, *, wait: bool = False) -> Import | None:
    """One host at a time, which keeps the file's order."""
    running = Import.objects.filter(id=import_id, status=Import.Status.RUNNING)
    return running.select_for_update(skip_locked=not wait).first()


def _uploader_now(upload: Import) -> Actor:
    actor = actor_again(upload.uploader, upload.api_key_id)
    if not actor.may(Permission.ADD_CASES, upload.queue):
        raise Forbidden(f"{actor.name}, who uploaded this file, may no longer add cases to this queue.")
    return actor


@db.atomic
def _add_chunk(import_id: UUID) -> bool:
    if (upload := _lock(import_id)) is None:
        return False
    actor, chunk = _uploader_now(upload), upload.chunks.earliest("number")
    records = [Record(*record) for record in chunk.records]
    outcomes = [outcome_of(record, upload.plan, upload.queue.schema) for record in records]
    upload.reason, upload.retry_at = "", None
    done, added = _add_what_fits(actor, upload, outcomes)
    rejected = [records[at]._replace(fault=each.fault) for at, each in enumerate(outcomes[:done]) if each.fault]
    if rejected:
        Rejections.objects.create(workspace=actor.workspace, source=upload, number=upload.handled, records=rejected)
    if done == len(records):
        chunk.delete()
    elif done:
        upload.chunks.filter(id=chunk.id).update(records=records[done:])
    created = sum(case.created for case in added)
    upload.created += created
    upload.duplicates += len(added) - created
    upload.rejected += len(rejected)
    if upload.handled == upload.rows:
        upload.status, upload.ended_at = Import.Status.DONE, clock.now()
    _save(upload)
    return True


def _add_what_fits(actor: Actor, upload: Import, outcomes: list[Outcome]) -> tuple[int, list[Added]]:
    """How many of the records are dealt with, and the cases among those. For the rest, the import waits."""
    source = {"import": upload.id, "file": upload.file_name}
    while cases := [each.case for each in outcomes if each.case]:
        try:
            with transaction.atomic():
                if carried := [case for case in cases if isinstance(case, CarriedCase)]:
                    return len(outcomes), carry_over(actor=actor, queue=upload.queue, cases=carried, source=source)
                return len(outcomes), add_cases(actor=actor, queue=upload.queue, cases=cases, source=source)
        except BacklogFull as full:
            upload.reason = f"Waiting for room: at most {full.most:,} cases may wait. It goes on as they are worked."
            upload.retry_at = clock.now() + RETRY_AFTER
            outcomes = outcomes[: [at for at, each in enumerate(outcomes) if takes_room(each.case)][full.room]]
    return len(outcomes), []


@db.atomic
def _fail(import_id: UUID, cause: str) -> bool:
    if upload := _lock(import_id):
        _stop(upload, cause)
    return upload is not None


@db.atomic
def cancel_import(*, actor: Actor, upload: Import) -> Import:
    """The cases already added stay."""
    is_own = upload.uploader_id is not None and upload.uploader == actor.membership
    actor.require(Permission.ADD_CASES if is_own else Permission.OPERATE, upload)
    if (running := _lock(upload.id, wait=True)) is None:
        raise Conflict("This import is not running.")
    _stop(running, f"{actor.name} stopped it.")
    audit.record(actor, "import.canceled", upload.id, upload.file_name, after={"created": running.created})
    return running


def _stop(upload: Import, cause: str) -> None:
    """Its chunks stay, for the download of rows that were not added."""
    upload.status, upload.retry_at, upload.ended_at = Import.Status.FAILED, None, clock.now()
    upload.reason = f"{cause} Rows not added, at the end of the file: {upload.rows - upload.handled:,}."
    _save(upload)


def _save(upload: Import) -> None:
    upload.save()
    hints.send(hints.Audience.WEB, [topics.queue(upload.queue_id)])
