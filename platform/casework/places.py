"""Where Casework keeps its files. Needs no Django, since the local database starts before it."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def data_dir() -> Path:
    path = Path(os.environ.get("CASEWORK_DATA_DIR") or platformdirs.user_data_dir("casework")).expanduser().resolve()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def shipped(folder: str) -> Path:
    """A top-level folder of the checkout, which a wheel carries inside the package."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent.parent / folder


def made_once(path: Path, make: Callable[[], str]) -> str:
    """The text of a private file, written on first use. Of processes that race, all get the winner's."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(make())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
