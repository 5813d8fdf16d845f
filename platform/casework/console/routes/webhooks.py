from django.urls import URLPattern, path

from casework.console.webhooks import editing, log

in_workspace: list[URLPattern] = [
    path("settings/webhooks/", editing.WebhooksPage.as_view(), name="webhooks"),
    # No slug starts with "-".
    path("settings/webhooks/-/new/", editing.EditorPage.as_view(), name="new-webhook"),
    path("settings/webhooks/<slug:slug>/", log.WebhookPage.as_view(), name="webhook"),
    path("settings/webhooks/<slug:slug>/edit/", editing.EditorPage.as_view(), name="webhook-editor"),
    path("settings/webhooks/<slug:slug>/deliveries/<uuid:id>/", log.DeliveryPage.as_view(), name="delivery"),
]
