"""The first middleware: answers health probes under any host name, and explains a host name that is refused."""

from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse

from core import clock, db
from core.errors import Problem

UNKNOWN_HOST = "Casework does not answer under this host name. Its operator can add it to CASEWORK_HOSTS."


def _health() -> HttpResponse:
    try:
        clock.now()
    except db.OUTAGE_ERRORS:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


def front_door(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def handle(request: HttpRequest) -> HttpResponse:
        if request.path == "/healthz":
            return _health()
        try:
            request.get_host()
        except DisallowedHost:
            problem = Problem(UNKNOWN_HOST, code="unknown_host")
            return JsonResponse(problem.document(), status=problem.status, content_type="application/problem+json")
        return respond(request)

    return handle
