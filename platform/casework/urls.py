from django.urls import include, path

from casework.web.health import healthz

urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", include("casework.api.urls")),
    path("", include("casework.console.urls")),
]
