"""A message's files, as its case can hold them."""

from io import BytesIO
from typing import Any
from uuid import UUID
from zipfile import ZipFile, ZipInfo

from django.core.files.base import ContentFile

from casework.triggers.mail.parsing import Mail
from queues.attachments.models import Attachment
from queues.attachments.storing import FILES_PER_CASE, clean_name

BUNDLE = "more-attachments.zip"


def _bundle(files: list[tuple[str, bytes]]) -> bytes:
    """Numbered, since several may share a name."""
    with ZipFile(content := BytesIO(), "w") as bundle:
        for number, (name, each) in enumerate(files, 1):
            bundle.writestr(ZipInfo(f"{number:03} {name}"), each)
    return content.getvalue()


def files_for(case_id: UUID, mail: Mail) -> "list[ContentFile[Any]]":
    """Those that it has no room for come as one ZIP file."""
    files = [(clean_name(name), content) for name, content in mail.files]
    room = FILES_PER_CASE - Attachment.objects.filter(case_id=case_id).count()
    if len(files) > room > 0:
        files[room - 1 :] = [(BUNDLE, _bundle(files[room - 1 :]))]
    return [ContentFile(content, name=name) for name, content in files]
