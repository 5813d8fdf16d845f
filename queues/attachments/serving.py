"""Reading stored files, and sending them so that no browser runs them."""

from collections.abc import Iterator
from typing import IO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from queues.attachments.models import Attachment
from queues.attachments.storing import UNKNOWN_TYPE, path_of, reaching_storage, storage

CHUNK_BYTES = 256 * 1024
# Any other type is sent as unknown: a script or style sheet from our own origin would pass our pages' policy.
INERT_TYPES = ("application/pdf", "image/png", "image/jpeg", "image/gif", "image/webp", "text/plain", "text/csv")


class Chunks:
    """Opens the file at once, so that a storage that is down gives an error and not half a reply."""

    def __init__(self, attachment: Attachment) -> None:
        with reaching_storage():
            self.file: IO[bytes] = storage().open(path_of(attachment.blob_id))

    def __iter__(self) -> Iterator[bytes]:
        with reaching_storage():
            yield from iter(lambda: self.file.read(CHUNK_BYTES), b"")

    def close(self) -> None:
        self.file.close()


def download(attachment: Attachment) -> StreamingHttpResponse:
    headers = {
        "Content-Type": attachment.content_type if attachment.content_type in INERT_TYPES else UNKNOWN_TYPE,
        "Content-Length": str(attachment.blob.size),
        "Content-Disposition": content_disposition_header(True, attachment.name) or "attachment",
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Cache-Control": "private, no-store",
    }
    return StreamingHttpResponse(Chunks(attachment), headers=headers)
