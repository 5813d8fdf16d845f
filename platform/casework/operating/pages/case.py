"""The console's case page, in the admin's frame."""

from agents.models import Agent
from casework.console.live.regions import Block, Region
from casework.console.pages import case, value
from casework.operating.page import OperatorPage, row_url
from core import db
from queues.models import Case, Queue
from workspaces import audit

REGIONS = ("state", "facts", "family", "timeline")
# The style sheet shows such a link as plain text.
NOWHERE = "#"


class _OfACase(OperatorPage):
    model = Case

    def url(self, name: str, *args: object) -> str:
        """The console's templates link to the workspace's pages, which an operator cannot enter."""
        if name in ("queue", "agent"):
            rows: list[Queue] | list[Agent] = self.queues if name == "queue" else self.agents
            return next((row_url(type(row), row.id) for row in rows if (row.slug,) == args), NOWHERE)
        view = {"case": "change", "case-data": "data", "event-detail": "event"}.get(name)
        return row_url(Case, args[0], view, *args[1:]) if view else NOWHERE


class CasePage(_OfACase, case.CasePage):
    template = "admin/case.html"
    form_classes = {name: case.CasePage.form_classes[name] for name in ("cancel", "retry")}

    @property
    def title(self) -> str:
        return self.content.title

    def regions(self) -> dict[str, Region]:
        shared = {name: region for name, region in super().regions().items() if name in REGIONS}
        return shared | {"data": Block("admin/case_data.html", self.case.version)}

    # A member's cancel or retry shows on the timeline alone. An outsider's belongs in the audit log too.
    @db.atomic
    def on_cancel(self, form: case.InterventionForm) -> str:
        self._record("case.canceled", form)
        return super().on_cancel(form)

    @db.atomic
    def on_retry(self, form: case.InterventionForm) -> str:
        self._record("case.retried", form)
        return super().on_retry(form)

    def _record(self, action: str, form: case.InterventionForm) -> None:
        before = {"status": self.case.status}
        audit.record(self.actor, action, self.case.id, str(self.case.id), before=before, after=form.filled() or None)


class CaseDataPage(_OfACase, value.CaseDataPage):
    template = "admin/value.html"


class EventDetailPage(_OfACase, value.EventDetailPage):
    template = "admin/value.html"
