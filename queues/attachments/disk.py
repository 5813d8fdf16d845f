import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


class Disk(FileSystemStorage):
    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        """Flushed, so that a power cut cannot leave a committed attachment without its bytes."""
        saved = super().save(name, content, max_length)
        file = Path(self.path(saved))
        for path in (file, file.parent) if content.size else ():
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return saved
