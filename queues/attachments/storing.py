"""Putting files into the storage, which has no transactions.

A marker is written before each file and removed once its row has committed. So the markers that stay are a short list
of the files that may be orphans, and nothing ever has to list, or could wrongly delete, the rest.
"""

import hashlib
import logging
import mimetypes
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages
from django.db import transaction

from core import limits
from core.errors import Invalid, Problem
from core.ids import new_id
from queues.attachments.models import Blob

logger = logging.getLogger(__name__)

FILE_BYTES = 50 * limits.MEGABYTE
FILES_PER_CASE = 100
NAME_CHARS = 200
MARKERS = "unconfirmed"
UNKNOWN_TYPE = "application/octet-stream"
_MEDIA_TYPE = re.compile(r"[a-z0-9][a-z0-9.+_-]{0,99}/[a-z0-9][a-z0-9.+_-]{0,99}")
# Control characters, lone surrogates and line breaks, and the marks that turn "fdp.exe" round.
_UNSEEN = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]")


class StorageUnavailable(Problem):
    status = 503
    code = "storage_unavailable"


@dataclass(frozen=True)
class Stored:
    """A file in the storage, whose `blob` is not saved yet."""

    blob: Blob
    name: str
    content_type: str


def storage() -> Storage:
    return storages["attachments"]


def path_of(blob_id: UUID) -> str:
    """Ids begin with the time, so their end spreads them over folders."""
    return f"files/{blob_id.hex[-2:]}/{blob_id.hex}"


def marker_of(blob_id: UUID) -> str:
    return f"{MARKERS}/{blob_id.hex}"


@contextmanager
def reaching_storage() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Each backend has errors of its own.
        logger.error("The storage of attachments failed: %r", error)
        raise StorageUnavailable("The storage of attachments failed. Try again, or tell whoever runs this.") from error


def clean_name(given: str | None) -> str:
    name = unicodedata.normalize("NFC", _UNSEEN.sub("", re.split(r"[/\\]", given or "")[-1])).strip()
    if len(name) > NAME_CHARS:
        ending = PurePosixPath(name).suffix[:20]
        name = f"{name[: NAME_CHARS - len(ending) - 1]}…{ending}"
    return name if name.strip(".") else "file"


def _content_type(stated: str | None, name: str) -> str:
    kind = (stated or "").partition(";")[0].strip().lower()
    if _MEDIA_TYPE.fullmatch(kind) and kind != UNKNOWN_TYPE:
        return kind
    return mimetypes.guess_type(f"file{PurePosixPath(name).suffix}")[0] or UNKNOWN_TYPE


def check_count(count: int) -> None:
    if count > FILES_PER_CASE:
        raise Invalid.field("file", f"A case holds at most {FILES_PER_CASE} attachments.", code="too_many_attachments")


@contextmanager
def storing(files: Sequence["File[Any]"]) -> Iterator[list[Stored]]:
    """Slow, so enter it before taking locks. A file that is not passed to `confirm` inside it is removed again."""
    check_count(len(files))
    for file in files:
        if file.size > FILE_BYTES:
            refusal = f"“{clean_name(file.name)}” is larger than {FILE_BYTES // limits.MEGABYTE} MB."
            raise Invalid.field("file", refusal, code="too_large")
    stored: list[Stored] = []
    try:
        stored += map(_store, files)
        yield stored
    finally:
        unused = [each.blob.id for each in stored if each.blob._state.adding]
        _remove([name for blob_id in unused for name in (path_of(blob_id), marker_of(blob_id))])


def _store(file: "File[Any]") -> Stored:
    digest, name = hashlib.sha256(), clean_name(file.name)
    for chunk in file.chunks():
        digest.update(chunk)
    blob = Blob(id=new_id(), size=file.size, sha256=digest.hexdigest())
    file.seek(0)
    with reaching_storage():
        storage().save(marker_of(blob.id), ContentFile(b""))
        # Wrapped, or the storage would move an upload's temporary file away, and a retry could not read it.
        storage().save(path_of(blob.id), File(file))
    return Stored(blob, name, _content_type(getattr(file, "content_type", None), name))


def confirm(stored: Sequence[Stored]) -> None:
    """Inside the transaction that attaches them."""
    Blob.objects.bulk_create(each.blob for each in stored)
    transaction.on_commit(partial(_remove, [marker_of(each.blob.id) for each in stored]))


def _remove(names: Sequence[str]) -> None:
    try:
        for name in names:
            storage().delete(name)
    except Exception as error:
        logger.warning("A file stays in the storage of attachments, until it is tidied: %r", error)
