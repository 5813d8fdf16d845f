from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest

from casework.console.forms import ActionForm
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.console.pages.import_preview import PreviewSheet
from casework.exporting.cases import Export, export_cases
from casework.intake.drafts import draft_import, start_draft
from casework.intake.following import download_rejected, find_import, first_errors, visible_imports
from casework.intake.importing import cancel_import
from casework.intake.models import Import
from casework.intake.options import read_options
from core.jsontext import JsonObject
from queues import topics
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.roles import Permission

SHOWN_ERRORS = 100
LISTED_IMPORTS = 100


class AdderForm(ActionForm):
    permission = Permission.ADD_CASES


class ImportForm(AdderForm):
    file = forms.FileField(widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.xlsm,.json,.jsonl,.ndjson"}))

    def start(self, actor: Actor, queue: Queue) -> Import:
        file = self.cleaned_data["file"]
        return draft_import(actor=actor, queue=queue, file_name=file.name, file=file)


class ImportPage(Page):
    """The preview of a draft, and then its progress."""

    template = "console/import/page.html"
    form_classes = {"start": AdderForm, "cancel": AdderForm}

    def load(self) -> None:
        self.upload = find_import(self.actor, self.kwargs["id"])
        self.subjects = [self.upload.queue]
        self.is_draft = self.upload.status == Import.Status.DRAFT

    def topics(self) -> list[str]:
        return [] if self.is_draft else [topics.queue(self.upload.queue_id)]

    def regions(self) -> dict[str, Region]:
        upload = self.upload
        progress = Block("console/import/progress.html", (upload.status, upload.handled, upload.reason))
        rejected = Block("console/import/rejected.html", (upload.status, upload.rejected))
        return {} if self.is_draft else {"progress": progress, "rejected": rejected}

    @cached_property
    def sheet(self) -> PreviewSheet:
        return PreviewSheet(self.actor, self.upload, self.request.POST or self.request.GET)

    @cached_property
    def errors(self) -> list[JsonObject]:
        return first_errors(self.upload, SHOWN_ERRORS)

    def on_start(self, form: AdderForm) -> str:
        options = read_options(self.request.POST, ignoring=("action", "csrfmiddlewaretoken"))
        return self.url("import", start_draft(actor=self.actor, draft=self.upload, options=options).id)

    def on_cancel(self, form: AdderForm) -> str:
        return self.url("import", cancel_import(actor=self.actor, upload=self.upload).id)


class ImportsPage(Page):
    template = "console/import/list.html"

    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])
        uploads = visible_imports(self.actor).filter(queue=self.queue).select_related("uploader__user")
        self.uploads = uploads.defer("stored_plan").order_by("-id")[:LISTED_IMPORTS]


class RejectedRowsPage(Page):
    def load(self) -> None:
        self.upload = find_import(self.actor, self.kwargs["id"])

    def get(self, request: HttpRequest) -> Any:
        return download_rejected(actor=self.actor, upload=self.upload)


class ExportPage(Page):
    def load(self) -> None:
        self.queue = self.actor.find(Queue, slug=self.kwargs["slug"])

    def get(self, request: HttpRequest) -> Any:
        return export_cases(actor=self.actor, queue=self.queue, wanted=self.query(Export))
