from django.urls import URLPattern, path

from casework.console.pages import attachments, schema

in_workspace: list[URLPattern] = [
    path("queues/<slug:slug>/fields/", schema.SchemaPage.as_view(), name="queue-fields"),
    path("attachments/<uuid:id>/", attachments.AttachmentPage.as_view(), name="attachment"),
]
