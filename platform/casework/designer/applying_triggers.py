import re
from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn

from agents.models import Source
from casework.triggers.saving import save_trigger
from casework.triggers.specs import parse_trigger
from core.errors import Conflict, Forbidden, Invalid
from core.jsontext import JsonObject
from core.validation import Path
from workspaces.actor import Actor

Refuse = Callable[[Iterable[tuple[Path, str]], str], NoReturn]


def _steps(field: str) -> Path:
    return tuple(name or int(place) for name, place in re.findall(r"([^.\[\]]+)|\[([0-9]+)\]", field))


def apply_triggers(actor: Actor, triggers: Mapping[str, JsonObject], force: bool, refuse: Refuse) -> dict[str, str]:
    """After the queues and agents, which they name. Returns the change by slug."""
    changes = {}
    for slug, body in triggers.items():
        here = ("triggers", slug)
        try:
            spec = parse_trigger(body)
            changes[slug] = save_trigger(actor=actor, slug=slug, spec=spec, source=Source.FILE, force=force)
        except Invalid as error:
            refuse((((*here, *_steps(field)), texts[0]) for field, texts in error.errors.items()), "")
        except (Conflict, Forbidden) as error:
            refuse([(here, error.detail)], error.code if isinstance(error, Conflict) else "")
    return changes
