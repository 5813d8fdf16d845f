from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("casework.api.urls")),
    path("hooks/", include("casework.api.hooks")),
    path("", include("casework.operating.urls")),
    path("", include("casework.console.urls")),
]
