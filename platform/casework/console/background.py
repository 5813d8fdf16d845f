from functools import cached_property
from uuid import UUID

from django.urls import reverse
from django.utils.safestring import SafeString

from agents.describing import notes_on
from agents.models import Call
from casework.console.case_data import draw_data
from core.jsontext import JsonObject
from queues.attachments.models import Attachment
from queues.models import Case, CaseContent
from workspaces.actor import Actor

CALLS_SHOWN = 20


class Background:
    """What a person needs to know of a case to decide on it or work it."""

    def __init__(self, actor: Actor, case_id: UUID) -> None:
        self.actor, self.case_id = actor, case_id

    @cached_property
    def content(self) -> CaseContent:
        return self.actor.visible(CaseContent).defer("received", "search").get(case_id=self.case_id)

    @cached_property
    def schema(self) -> JsonObject | None:
        schemas = self.actor.visible(Case).values_list("queue__schema", flat=True)
        schema: JsonObject | None = schemas.get(id=self.case_id)
        return schema

    @property
    def data(self) -> SafeString:
        url = reverse("case-data", args=[self.actor.workspace.slug, self.case_id])
        return draw_data(self.content.data, self.schema, url)

    @cached_property
    def attachments(self) -> list[Attachment]:
        return list(self.actor.visible(Attachment).filter(case_id=self.case_id).select_related("blob"))

    @cached_property
    def notes(self) -> list[JsonObject]:
        return notes_on([self.case_id])[self.case_id]

    @cached_property
    def _latest_calls(self) -> list[Call]:
        calls = self.actor.visible(Call).filter(case_id=self.case_id)
        made = calls.exclude(status__in=(Call.Status.WAITING, Call.Status.NOT_SENT))
        return list(made.defer("asked", "result").order_by("-id")[: CALLS_SHOWN + 1])

    @property
    def calls(self) -> list[Call]:
        return self._latest_calls[:CALLS_SHOWN][::-1]

    @property
    def has_more_calls(self) -> bool:
        return len(self._latest_calls) > CALLS_SHOWN
