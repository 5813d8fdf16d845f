"""What a model can be shown of an attachment. A parser that hangs or swells takes only its own process with it."""

import os
import subprocess
import sys
import tempfile
from contextlib import closing

from core import jsontext
from core.errors import Problem
from core.jsontext import JsonObject
from queues.attachments import extracting
from queues.attachments.models import Attachment
from queues.attachments.serving import Chunks

SECONDS = 60


def read_page(attachment: Attachment, page: int) -> tuple[JsonObject, bytes]:
    """Blocks. Returns the facts and text, and the picture or scan whose media type they give as `shown_as`."""
    command = [sys.executable, "-P", extracting.__file__, str(page)]
    # It gets none of our secrets.
    environment = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LD_"))}
    with tempfile.TemporaryFile() as copy, closing(Chunks(attachment)) as chunks:
        copy.writelines(chunks)
        copy.seek(0)
        try:
            run = subprocess.run(command, stdin=copy, capture_output=True, env=environment, timeout=SECONDS, check=True)
        except subprocess.SubprocessError:
            raise Problem("This attachment cannot be read. Opening it takes too much time or memory.") from None
    line, _, shown = run.stdout.partition(b"\n")
    facts: JsonObject = jsontext.read_untrusted(line, substitute=True)
    if "error" in facts:
        raise Problem(f"This attachment cannot be read. {facts['error']}")
    return facts, shown
