"""A workspace's set-up as a process file."""

from agents.models import Agent, Document
from casework.designer.yaml_writing import write_yaml
from casework.oversight.alert_settings import describe_choices
from casework.oversight.models import AlertSettings
from casework.public_url import public_url
from casework.triggers.models import Trigger
from core.jsontext import JsonObject
from queues.defining import settings_of
from queues.models import Queue
from workspaces import audit
from workspaces.actor import Actor


def _given(fields: JsonObject) -> JsonObject:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _queues(actor: Actor) -> JsonObject:
    with_alerts = set(actor.visible(AlertSettings).values_list("queue_id", flat=True))
    return {
        queue.slug: _given(
            settings_of(queue) | {"alerts": _given(describe_choices(actor, queue)) if queue.id in with_alerts else None}
        )
        for queue in actor.visible(Queue).select_related("owner").order_by("slug")
    }


def set_up_of(actor: Actor) -> dict[str, JsonObject]:
    """All that is live and that the actor may see, by section and slug. No secret is stored with any of it."""
    agents = actor.visible(Agent).exclude(live_revision=None).order_by("slug")
    return {
        "queues": _queues(actor),
        "documents": {
            each.slug: {"title": each.title, "text": each.text} for each in actor.visible(Document).order_by("slug")
        },
        "agents": dict(agents.values_list("slug", "live_revision__spec")),
        "triggers": {
            each.slug: {"kind": each.kind} | each.stored_spec | {"enabled": each.enabled}
            for each in actor.visible(Trigger).order_by("slug")
        },
    }


def export_process(*, actor: Actor) -> JsonObject:
    set_up = set_up_of(actor)
    for queue in set_up["queues"].values():
        # Whoever applies the file owns what it creates, so their own file also fits a workspace that they are not in.
        if actor.membership and queue.get("owner") == actor.membership.user.email:
            del queue["owner"]
    counts = {section: len(entries) for section, entries in set_up.items()}
    audit.record(actor, "process.exported", actor.workspace.id, actor.workspace.slug, after=counts)
    return {section: entries for section, entries in set_up.items() if entries} or {"queues": {}}


def as_file(process: JsonObject) -> str:
    return f"# yaml-language-server: $schema={public_url()}/api/v1/process/schema.json\n{write_yaml(process)}"
