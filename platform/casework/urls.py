from django.urls import include, path

from casework.mcp.endpoint import McpEndpoint

urlpatterns = [
    path("api/v1/", include("casework.api.urls")),
    path("mcp", McpEndpoint.as_view()),
    path("mcp/", McpEndpoint.as_view()),
    path("hooks/", include("casework.api.hooks")),
    path("", include("casework.operating.urls")),
    path("", include("casework.console.urls")),
]
