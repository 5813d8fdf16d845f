"""A file that is kept while its uploader previews it."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from casework.intake.forgetting import forget
from casework.intake.models import FilePart, Import
from casework.intake.options import ImportOptions
from casework.intake.sources import check_file
from casework.intake.uploading import new_import, start
from core import db, limits
from core.errors import NotFound
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.roles import Permission

DRAFTS_PER_MEMBER = 10


@db.atomic
def draft_import(*, actor: Actor, queue: Queue, file_name: str, file: IO[bytes]) -> Import:
    draft = new_import(actor, queue, file_name, Import.Status.DRAFT)
    check_file(file)
    for number, content in enumerate(iter(lambda: file.read(limits.MEGABYTE), b"")):
        FilePart.objects.create(workspace=actor.workspace, source=draft, number=number, content=content)
    own = Import.objects.filter(uploader=actor.membership, status=Import.Status.DRAFT)
    forget(own.exclude(id__in=own.order_by("-id").values("id")[:DRAFTS_PER_MEMBER]))
    return draft


@contextmanager
def file_of(draft: Import) -> Iterator[IO[bytes]]:
    with TemporaryFile() as file:
        for part in draft.parts.order_by("number").values_list("id", flat=True):
            file.writelines(draft.parts.filter(id=part).values_list("content", flat=True))
        yield file


@db.atomic
def start_draft(*, actor: Actor, draft: Import, options: ImportOptions) -> Import:
    """Starting it twice, as a double click does, imports it once."""
    actor.require(Permission.ADD_CASES, draft)
    upload = Import.objects.select_for_update().filter(id=draft.id, uploader=actor.membership).first()
    if upload is None:
        raise NotFound("This file is no longer kept. Upload it again.")
    if upload.status == Import.Status.DRAFT:
        with file_of(upload) as file:
            start(actor, upload, file, options)
        upload.parts.all().delete()
    return upload
