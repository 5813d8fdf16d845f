"""What applying a process file would change. It is applied and rolled back, so that the answer is exact."""

import difflib

from django.db import transaction

from agents.publishing import lock_set_up
from casework.designer.applying import apply_process
from casework.designer.exporting import set_up_of
from casework.designer.yaml_writing import write_yaml
from core import db
from core.jsontext import JsonObject
from workspaces.actor import Actor

# Comparing takes time by the square of this. Longer entries are shown as replaced whole.
LINES_COMPARED = 5_000


def _diff(name: str, before: JsonObject | None, after: JsonObject | None) -> str:
    old, new = (write_yaml(entry).split("\n")[:-1] if entry else [] for entry in (before, after))
    if len(old) + len(new) > LINES_COMPARED:
        hunks = [f"@@ -1,{len(old)} +1,{len(new)} @@", *(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    else:
        hunks = list(difflib.unified_diff(old, new, lineterm=""))[2:]
    return "".join(f"{line}\n" for line in (f"--- live/{name}", f"+++ file/{name}", *hunks))


@db.atomic
def preview_process(
    *, actor: Actor, source: bytes, replace_trigger: bool = False, force: bool = False
) -> list[JsonObject]:
    """The changes that `apply_process` would return, each with a unified `diff`, or its refusal."""
    with transaction.atomic():
        lock_set_up(actor)
        before = set_up_of(actor)
        changes = apply_process(actor=actor, source=source, replace_trigger=replace_trigger, force=force)
        after = set_up_of(actor)
        transaction.set_rollback(True)
    for change in changes:
        section, slug = f"{change['kind']}s", change["slug"]
        change["diff"] = _diff(f"{section}/{slug}", before[section].get(slug), after[section].get(slug))
    return changes
