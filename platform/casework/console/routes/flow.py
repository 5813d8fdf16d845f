from django.urls import URLPattern, path

from casework.console.pages import inputs, signal

in_workspace: list[URLPattern] = [
    path("producer-runs/", inputs.InputsPage.as_view(), name="inputs"),
    path("producer-runs/<uuid:id>/", inputs.InputPage.as_view(), name="input"),
    path("cases/<uuid:id>/signal/", signal.SignalPage.as_view(), name="case-signal"),
]
