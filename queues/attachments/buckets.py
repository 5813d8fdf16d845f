from typing import Any

from django.core.files import File
from storages.backends.s3 import S3Storage


class Bucket(S3Storage):  # type: ignore[misc]
    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        """As a stream. The stock file downloads all of itself, into memory, before its first byte can be read."""
        return File(self.bucket.Object(self._normalize_name(name)).get()["Body"], name)
