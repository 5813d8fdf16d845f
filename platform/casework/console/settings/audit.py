from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from django.http import HttpRequest
from pydantic import Field

from casework.administering.audit_export import AuditFormat, export_audit_log
from casework.console.settings.base import SettingsPage
from casework.console.wording import in_words
from core.jsontext import JsonObject
from core.text import clip
from core.validation import Id, Input, Name, parse
from workspaces.audit_reading import AuditFilter, Change, actions, changes, describe_entries, page_of_entries
from workspaces.calendar_fields import zone_names
from workspaces.models import AuditEntry, Membership
from workspaces.roles import Permission

ROWS = 50
CHANGES_IN_A_ROW = 3
BRIEF_CHARS = 60

Day = Annotated[date, Field(strict=False, ge=date(1901, 1, 1), le=date(8999, 1, 1))]


class Listing(Input):
    person: Name | None = None
    action: Name | None = None
    subject: Name | None = None
    first_day: Day | None = None
    last_day: Day | None = None
    # The browser's, so that days start when they do in the times that are shown.
    zone: Name | None = None
    after: Id | None = None
    format: AuditFormat = "csv"

    def wanted(self, otherwise: str) -> AuditFilter:
        zone = ZoneInfo(self.zone if self.zone and self.zone in zone_names() else otherwise)
        since = self.first_day and datetime.combine(self.first_day, time(), zone)
        until = self.last_day and datetime.combine(self.last_day + timedelta(days=1), time(), zone)
        named = self.model_dump(include={"person", "action", "subject"})
        return parse(AuditFilter, named | {"since": since, "until": until})


def _title(action: str) -> str:
    return in_words(action).replace("Api key", "API key")


def _label(change: Change) -> str:
    """Only the first step is a word of ours. Those below it may be a user's own."""
    first, *rest = change.path or ("value",)
    return " › ".join([in_words(first), *rest])


def _trimmed(change: Change) -> Change:
    """Of two lists of names, those that went and those that came."""
    old, new = change.before, change.after
    of_names = isinstance(old, list) and isinstance(new, list) and all(isinstance(each, str) for each in old + new)
    if of_names and (went_or_came := set(old) ^ set(new)):
        return Change(change.path, *([each for each in side if each in went_or_came] for side in (old, new)))
    return change


def _brief(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "Yes" if value else "No"
        case list() if not any(isinstance(each, dict | list) for each in value):
            return clip(", ".join(map(_brief, value[:BRIEF_CHARS])), BRIEF_CHARS)
        case list() | dict():
            return f"{len(value):,} {'item' if len(value) == 1 else 'items'}" if value else ""
    return clip(str(value), BRIEF_CHARS)


def _in_brief(entry: JsonObject) -> JsonObject:
    spelled = [
        (_label(change), _brief(change.before), _brief(change.after))
        for change in map(_trimmed, changes(entry["before"], entry["after"]))
        # The subject is shown beside them.
        if change.path not in (("id",), ("slug",), ("email",))
    ]
    spelled = [each for each in spelled if any(each[1:])]
    more = max(0, len(spelled) - CHANGES_IN_A_ROW)
    return entry | {"title": _title(entry["action"]), "changes": spelled[:CHANGES_IN_A_ROW], "more": more}


class AuditPage(SettingsPage):
    template = "console/settings/audit.html"

    def load(self) -> None:
        self.actor.require(Permission.ADMINISTER)

    @cached_property
    def listing(self) -> Listing:
        return self.query(Listing)

    @cached_property
    def wanted(self) -> AuditFilter:
        return self.listing.wanted(self.workspace.time_zone)

    @property
    def filtered(self) -> bool:
        return any(value for _, value in self.wanted)

    @cached_property
    def _entries(self) -> list[AuditEntry]:
        return page_of_entries(self.actor, self.wanted, limit=ROWS + 1, after=self.listing.after)

    @cached_property
    def rows(self) -> list[JsonObject]:
        return [_in_brief(entry) for entry in describe_entries(self._entries[:ROWS])]

    @property
    def older(self) -> object:
        return len(self._entries) > ROWS and self._entries[ROWS - 1].id

    @cached_property
    def actions(self) -> dict[str, list[tuple[str, str]]]:
        """The choices of the filter, by what they are done to."""
        families: dict[str, list[tuple[str, str]]] = {}
        for action in actions(self.actor):
            family = action.partition(".")[0]
            families.setdefault(_title(family), [(family, f"{_title(family)}: any")]).append((action, _title(action)))
        return families

    @cached_property
    def people(self) -> list[str]:
        return list(self.actor.visible(Membership).order_by("user__email").values_list("user__email", flat=True))


class AuditExportPage(AuditPage):
    def get(self, request: HttpRequest) -> Any:
        return export_audit_log(actor=self.actor, wanted=self.wanted, format=self.listing.format)


class AuditEntryPage(SettingsPage):
    template = "console/settings/audit_entry.html"

    def load(self) -> None:
        row = self.actor.find(AuditEntry, Permission.ADMINISTER, id=self.kwargs["id"])
        [self.entry] = describe_entries([row])
        self.title = _title(row.action)
        changed = list(changes(row.before, row.after))
        self.changes = [(_label(change), change.before, change.after) for change in changed]
        touched = {change.path[0] for change in changed if change.path}
        self.unchanged = {name: value for name, value in (row.after or {}).items() if name not in touched and value}
