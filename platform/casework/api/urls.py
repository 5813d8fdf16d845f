from typing import Any

from django.urls import path, re_path
from rest_framework.request import Request

from casework.api import process_files
from casework.api.base import Endpoint
from casework.api.openapi import serving
from casework.api.routes import AREAS
from core.errors import NotFound


class NoSuchEndpoint(Endpoint):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is no such call. Paths have no trailing slash, and ids are lower-case UUIDs.")


ROUTES = {route: endpoint for area in AREAS.values() for route, endpoint in area.items()}

urlpatterns = [
    path("openapi.json", serving.document_view),
    path("process/schema.json", process_files.schema_view),
    path("reference", serving.reference_view, name="api-reference"),
    *(path(route, endpoint.as_view()) for route, endpoint in ROUTES.items()),
    re_path("", NoSuchEndpoint.as_view()),
]
