from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from casework.console.forms import ActionForm
from casework.console.page import Page
from core import limits
from queues.attachments.models import Attachment
from queues.attachments.serving import download
from queues.attachments.storing import FILE_BYTES
from workspaces.roles import Permission


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class Files(forms.Field):
    """Any number of uploads. The checking is the action's."""

    widget = _FilesInput

    def __init__(self, **options: Any) -> None:
        super().__init__(help_text=f"Up to {FILE_BYTES // limits.MEGABYTE} MB each.", **options)


class AttachForm(ActionForm):
    permission = Permission.ADD_CASES

    file = Files(label="Files")


class DetachForm(ActionForm):
    permission = Permission.OPERATE

    attachment = forms.UUIDField()


class AttachmentPage(Page):
    def load(self) -> None:
        self.attachment = self.actor.find(Attachment, id=self.kwargs["id"])

    def get(self, request: HttpRequest) -> HttpResponseBase:  # type: ignore[override]
        return download(self.attachment)
