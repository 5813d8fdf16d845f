"""Triggers, which bring work in, and webhooks, which send events out."""

from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypeAliasType, TypedDict

from casework.api.shapes.common import Fields, Id, Secret, Time, means
from casework.api.shapes.set_up import Shown
from casework.notices.webhooks import models
from casework.triggers import specs
from casework.triggers.models import Outcome


class SavedSchedule(specs.Schedule, Shown):
    enabled: bool
    # A schedule has a method of that name.
    coming: list[Time] = Field(alias="next_times")


class SavedWebhookTrigger(specs.Webhook, Shown):
    enabled: bool
    url: Annotated[str, means("Where the sender delivers.")]
    has_secret: bool
    secret_set_at: Time | None
    old_secret_until: Time | None


class SavedEmailTrigger(specs.Email, Shown):
    enabled: bool
    checked_at: Time | None
    trouble: str | None
    set_aside: Annotated[int, means("How many messages could not be taken.")]


Trigger = TypeAliasType("Trigger", SavedSchedule | SavedWebhookTrigger | SavedEmailTrigger)


class TriggerWithSecret(SavedWebhookTrigger):
    secret: Secret


class Fired(TypedDict):
    id: Annotated[Id | None, means("The input of the run.")]
    created: bool


class Firing(TypedDict):
    id: Id
    at: Time
    outcome: Outcome
    code: str
    title: str
    detail: str
    times: int
    case: Id | None


class ScheduleTimes(TypedDict):
    in_words: str
    next_times: list[Time]


class DeletedSlug(TypedDict):
    deleted: str


class OutgoingWebhook(TypedDict):
    slug: str
    kind: models.Webhook.Kind
    address: Annotated[str, means("Its URL, without the parts that may be secret.")]
    events: list[str]
    queues: list[str]
    include_data: bool
    status: Literal["on", "failing", "off"]
    off_reason: str | None
    last_error: str | None
    failing_since: Time | None
    next_try_at: Time | None
    delivered_at: Time | None
    old_secret_until: Time | None
    pending: int
    failed: int
    created_at: Time


class OutgoingWebhookWithSecret(OutgoingWebhook, total=False):
    secret: Secret


class Attempt(TypedDict):
    at: Time
    status: Annotated[int | None, means("The receiver's HTTP status, if it answered.")]
    error: str | None
    milliseconds: int


class DeliverySummary(TypedDict):
    id: Id
    event: Id
    type: str
    case: Id | None
    title: str | None
    status: models.Delivery.Status
    created_at: Time
    retry_at: Time | None
    tries: list[Attempt]


class Delivery(DeliverySummary):
    payload: Annotated[Fields | None, means("The body as it would be sent now. Null for a chat message.")]


class Redelivered(TypedDict):
    deliveries: int
