from django.urls import URLPattern, path

from casework.console.pages import triggers, triggers_editing

in_workspace: list[URLPattern] = [
    path("triggers/", triggers.TriggersPage.as_view(), name="triggers"),
    path("triggers/<slug:slug>/", triggers.TriggerPage.as_view(), name="trigger"),
    path("triggers/<slug:slug>/edit/", triggers_editing.TriggerEditorPage.as_view(), name="trigger-editor"),
    path("new-trigger/", triggers_editing.TriggerEditorPage.as_view(), name="new-trigger"),
    path("schedule-times/", triggers_editing.TimesPage.as_view(), name="schedule-times"),
]
