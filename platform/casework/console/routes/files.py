from django.urls import URLPattern, path

from casework.console.pages import imports

in_workspace: list[URLPattern] = [
    path("queues/<slug:slug>/imports/", imports.ImportsPage.as_view(), name="imports"),
    path("queues/<slug:slug>/export/", imports.ExportPage.as_view(), name="export"),
    path("imports/<uuid:id>/rejected/", imports.RejectedRowsPage.as_view(), name="rejected-rows"),
]
