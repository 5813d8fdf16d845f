from collections.abc import Sequence

from django.db.models import Count

from casework.public_url import public_url
from casework.triggers.models import Firing, MailCursor, Outcome, Trigger
from casework.triggers.specs import Schedule
from core import clock
from core.jsontext import JsonObject


def states(triggers: Sequence[Trigger]) -> list[JsonObject]:
    """What each is doing, apart from its set-up."""
    cursors = {each.trigger_id: each for each in MailCursor.objects.filter(trigger__in=triggers)}
    aside = Firing.objects.filter(trigger__in=triggers, outcome=Outcome.SET_ASIDE)
    counts, now, base = dict(aside.values_list("trigger_id").annotate(Count("id"))), clock.now(), public_url()

    def state(trigger: Trigger) -> JsonObject:
        if isinstance(spec := trigger.spec, Schedule):
            return {"next_times": spec.next_times(now) if trigger.enabled else []}
        if cursor := cursors.get(trigger.id):
            trouble = cursor.trouble or None
            return {"checked_at": cursor.checked_at, "trouble": trouble, "set_aside": counts.get(trigger.id, 0)}
        old_until = trigger.old_secret_until if trigger.old_secret_until and trigger.old_secret_until > now else None
        secret = {"secret_set_at": trigger.secret_set_at, "old_secret_until": old_until}
        return {"url": f"{base}/hooks/{trigger.id}", "has_secret": bool(trigger.sealed_secret)} | secret

    return list(map(state, triggers))


def describe_triggers(triggers: Sequence[Trigger]) -> list[JsonObject]:
    return [
        {"slug": trigger.slug, **trigger.stored_spec, "enabled": trigger.enabled, **state}
        for trigger, state in zip(triggers, states(triggers), strict=True)
    ]


def describe_entry(entry: Firing) -> JsonObject:
    fields = ("id", "at", "outcome", "code", "title", "detail", "times")
    return {field: getattr(entry, field) for field in fields} | {"case": entry.case_id}
