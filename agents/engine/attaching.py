"""Attaching files to cases. Each action stores its files first, so that no case is locked during an upload."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.files import File

from agents.engine.adding import Added, add_cases
from agents.engine.ledger import Ledger
from agents.engine.passing_on import note_attached
from agents.engine.state import Hold
from core import db
from queues.attachments.describing import attachments_on, describe_attachment
from queues.attachments.models import Attachment
from queues.attachments.storing import Stored, check_count, confirm, storing
from queues.models import Case, Queue
from queues.new_cases import NewCase
from queues.vocabulary import EventType
from workspaces.actor import Actor
from workspaces.roles import Permission

Files = Sequence["File[Any]"]


def attach_files(*, actor: Actor, case_id: UUID, files: Files) -> list[Attachment]:
    """In the transaction that added the case, the two become claimable together.

    Past the limits in `queues.attachments.storing` it raises Invalid, and attaches nothing.
    """
    case = actor.find(Case, Permission.ADD_CASES, id=case_id)
    actor.require(Permission.ADD_CASES, case)
    with storing(files) as stored:
        return _attach(case.id, stored, actor) if stored else []


def attach_to_run(*, hold: Hold, files: Files) -> list[Attachment]:
    with storing(files) as stored:
        return _attach(hold.case_id, stored, hold)


def add_case_with_files(*, actor: Actor, queue: Queue, case: NewCase, files: Files) -> Added:
    """If its key is taken, the first case gets the files that it lacks: nothing is lost, and a repeat adds nothing."""
    actor.require(Permission.ADD_CASES, queue)
    with storing(files) as stored:
        return _add_with(actor, queue, case, stored)


@db.atomic
def _add_with(actor: Actor, queue: Queue, case: NewCase, stored: list[Stored]) -> Added:
    [added] = add_cases(actor=actor, queue=queue, cases=[case])
    if stored:
        _attach(added.id, stored, actor)
    return added


@db.atomic
def _attach(case_id: UUID, stored: list[Stored], by: Actor | Hold) -> list[Attachment]:
    """A file that the case has, by name and content, is not attached again, so an upload is safe to repeat."""
    ledger = Ledger()
    ledger.lock([case_id])
    case = ledger.held(by) if isinstance(by, Hold) else ledger.cases.get(case_id)
    if case is None:
        # A key outlives its case.
        return []
    had = Attachment.objects.filter(case_id=case_id).select_related("blob")
    attachments = {(each.name, each.blob.sha256): each for each in had}
    fresh = {sign: each for each in stored if (sign := (each.name, each.blob.sha256)) not in attachments}
    check_count(len(attachments) + len(fresh))
    confirm(list(fresh.values()))
    made = Attachment.objects.bulk_create(note_attached(ledger, case, list(fresh.values()), by))
    attachments |= zip(fresh, made, strict=True)
    ledger.save()
    return [attachments[each.name, each.blob.sha256] for each in stored]


@db.atomic
def remove_attachment(*, actor: Actor, attachment: Attachment) -> None:
    """The timeline keeps its name. The bytes go soon after no case has them."""
    actor.require(Permission.OPERATE, attachment)
    ledger = Ledger()
    ledger.lock([attachment.case_id])
    if Attachment.objects.filter(id=attachment.id).delete()[0]:
        detail = {"attachments": [describe_attachment(attachment)]}
        ledger.record(ledger.cases[attachment.case_id], EventType.DETACHED, detail, actor)
        ledger.save()


@db.atomic
def attachments_of_run(hold: Hold) -> list[Attachment]:
    """Only while the run holds its case, since a key that may work need not be one that may read."""
    Ledger.holding(hold)
    return attachments_on([hold.case_id])[hold.case_id]
