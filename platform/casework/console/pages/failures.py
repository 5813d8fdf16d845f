from functools import cached_property
from urllib.parse import urlencode

from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.oversight.bulk import draft_bulk
from casework.oversight.bulk_orders import Order
from casework.oversight.failures import Assigning, FailureFilter, assign_failures, failure_groups
from core.jsontext import JsonObject
from core.validation import parse
from queues import topics
from queues.models import Queue
from workspaces.models import Membership
from workspaces.roles import ANSWERING_ROLES, Level, Permission


class GroupForm(ActionForm):
    permission = Permission.OPERATE

    queue = Text(required=True)
    cause = Text()
    reason = Text()
    to = Text()

    def group(self) -> JsonObject:
        return {name: self.cleaned_data[name] for name in ("cause", "reason")}


class FailuresPage(Page):
    template = "console/failures/page.html"
    form_classes = {"assign": GroupForm, "retry": GroupForm}

    def load(self) -> None:
        self.wanted = self.query(FailureFilter)

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {"groups": Block("console/failures/groups.html")}

    @cached_property
    def groups(self) -> list[JsonObject]:
        barred = self.actor.barred(Queue, Level.WORK)
        workable = {queue.slug for queue in self.queues if self.may["OPERATE"] and queue.id not in barred}
        return [
            group
            | {"url": f"{self.url('queue', group['queue'])}?{urlencode({'status': 'failed'} | group['filter'])}"}
            | {"workable": group["queue"] in workable}
            for group in failure_groups(self.actor, self.wanted)
        ]

    @cached_property
    def colleagues(self) -> list[Membership]:
        members = self.actor.visible(Membership).filter(role__in=ANSWERING_ROLES, user__is_active=True)
        return list(members.select_related("user").order_by("user__email"))

    def on_assign(self, form: GroupForm) -> str:
        assigning = parse(Assigning, form.group() | {"to": form.cleaned_data["to"] or None})
        assign_failures(actor=self.actor, queue=self._queue(form), assigning=assigning)
        return self.request.get_full_path()

    def on_retry(self, form: GroupForm) -> str:
        order = parse(Order, {"action": "retry", "filter": form.group()})
        return self.url("bulk", draft_bulk(actor=self.actor, queue=self._queue(form), order=order).id)

    def _queue(self, form: GroupForm) -> Queue:
        return self.actor.find(Queue, slug=form.cleaned_data["queue"])
