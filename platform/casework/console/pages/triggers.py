from functools import cached_property
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse

from casework.console.forms import ActionForm, Text, fingerprint
from casework.console.live.regions import Block, Region, Rows
from casework.console.page import Page
from casework.console.pages.triggers_controls import AUTHS, KINDS
from casework.triggers import history
from casework.triggers.describing import describe_entry, states
from casework.triggers.mail.tending import check_now, dismiss_message
from casework.triggers.models import Firing, Outcome, Trigger
from casework.triggers.rights import may_manage
from casework.triggers.saving import remove_trigger, switch_trigger
from casework.triggers.schedules import fire_now
from casework.triggers.secrets import NewSecret, set_secret
from casework.triggers.specs import Schedule
from core.errors import Conflict
from core.jsontext import JsonObject
from core.validation import parse
from workspaces.roles import Permission

SHOWN_SET_ASIDE = 50


def trigger_rows(page: Page, **filters: UUID) -> list[JsonObject]:
    latest = page.actor.visible(Firing).filter(trigger=OuterRef("id")).order_by(*history.NEWEST_FIRST)
    found = page.actor.visible(Trigger).filter(**filters).annotate(outcome=Subquery(latest.values("outcome")[:1]))
    triggers = sorted(found, key=lambda trigger: trigger.name.casefold())
    return [
        {
            "trigger": trigger,
            "kind": KINDS[trigger.kind],
            "spec": trigger.stored_spec,
            "words": trigger.spec.in_words() if isinstance(trigger.spec, Schedule) else "",
            **state,
        }
        for trigger, state in zip(triggers, states(triggers), strict=True)
    ]


class TriggersPage(Page):
    template = "console/triggers/list.html"
    kinds = KINDS

    def topics(self) -> list[str]:
        return [history.topic(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"triggers": Block("console/triggers/rows.html")}

    @property
    def rows(self) -> list[JsonObject]:
        return trigger_rows(self)


class OperateForm(ActionForm):
    permission = Permission.OPERATE


class DismissForm(OperateForm):
    entry = forms.UUIDField()


class RemoveForm(ActionForm):
    permission = Permission.BUILD


class SecretForm(RemoveForm):
    seen = Text()
    secret = Text(
        label="The sender’s secret",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Leave it blank to have one made, which is shown once.",
    )
    keep_old_for = forms.ChoiceField(
        label="The old secret works",
        choices=[("1d", "For another day"), ("1h", "For another hour"), ("0s", "No longer")],
        required=False,
    )


class TriggerPage(Page):
    template = "console/triggers/page.html"
    form_classes = {
        **dict.fromkeys(("turn_on", "turn_off", "run", "check", "retry"), OperateForm),
        "dismiss": DismissForm,
        "secret": SecretForm,
        "remove": RemoveForm,
    }
    size = history.KEPT_ENTRIES
    revealed: str | None = None

    def load(self) -> None:
        self.trigger = self.actor.find(Trigger, slug=self.kwargs["slug"])
        self.subjects = [self.trigger.target]
        self.manages = may_manage(self.actor, self.trigger)
        self.operates = self.actor.may(Permission.OPERATE, self.trigger)
        self.here = self.url("trigger", self.trigger.slug)

    def topics(self) -> list[str]:
        return [history.topic(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        blocks = {name: Block(f"console/triggers/{name}.html") for name in ("actions", "trouble", "state")}
        return {**blocks, "history": Rows("console/triggers/entry.html", self._history)}

    @cached_property
    def _history(self) -> list[JsonObject]:
        entries = history.entries_of(self.actor, self.trigger).exclude(outcome=Outcome.SET_ASIDE)
        return list(map(describe_entry, entries[: self.size]))

    @cached_property
    def set_aside(self) -> list[Firing]:
        return list(history.entries_of(self.actor, self.trigger).filter(outcome=Outcome.SET_ASIDE)[:SHOWN_SET_ASIDE])

    @cached_property
    def row(self) -> JsonObject:
        return trigger_rows(self, id=self.trigger.id)[0]

    @property
    def auth(self) -> object:
        return next((each for each in AUTHS if each.value == self.trigger.stored_spec.get("auth")), None)

    @property
    def mapping(self) -> JsonObject:
        return {name: value for name, value in self.trigger.spec.effect[1] if name not in ("queue", "agent") and value}

    @property
    def secret_seen(self) -> str:
        return fingerprint(self.trigger.secret_set_at)

    @property
    def refusals(self) -> list[str]:
        """Of the forms that are only a button."""
        form = self.forms.get(self.request.POST.get("action", ""))
        return list(map(str, form.non_field_errors())) if isinstance(form, OperateForm) else []

    def post(self, request: HttpRequest) -> HttpResponse:
        response = super().post(request)
        # Shown in this reply alone. After a redirect it would have to be kept in the session or a cookie.
        return self.render() if self.revealed else response

    def on_secret(self, form: SecretForm) -> str:
        typed = form.filled()
        if typed.pop("seen", "") != self.secret_seen:
            raise Conflict("The secret has been replaced since this form was opened, so it was left as it is.")
        self.revealed = set_secret(actor=self.actor, trigger=self.trigger, new=parse(NewSecret, typed))
        self.trigger.refresh_from_db()
        self.forms["secret"] = SecretForm("secret")
        if not self.revealed:
            messages.success(self.request, "The secret is set.")
        return self.here

    def on_turn_on(self, form: OperateForm) -> str:
        switch_trigger(actor=self.actor, trigger=self.trigger, enabled=True)
        return self.here

    def on_turn_off(self, form: OperateForm) -> str:
        switch_trigger(actor=self.actor, trigger=self.trigger, enabled=False)
        return self.here

    def on_run(self, form: OperateForm) -> str:
        fire_now(actor=self.actor, trigger=self.trigger)
        return self.here

    def on_check(self, form: OperateForm) -> str:
        check_now(actor=self.actor, trigger=self.trigger)
        return self.here

    def on_retry(self, form: OperateForm) -> str:
        check_now(actor=self.actor, trigger=self.trigger, retry=True)
        return self.here

    def on_dismiss(self, form: DismissForm) -> str:
        dismiss_message(actor=self.actor, trigger=self.trigger, entry_id=form.cleaned_data["entry"])
        return self.here

    def on_remove(self, form: RemoveForm) -> str:
        remove_trigger(actor=self.actor, trigger=self.trigger)
        messages.success(self.request, f"Removed {self.trigger.name}.")
        return self.url("triggers")
