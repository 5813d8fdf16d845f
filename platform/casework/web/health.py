from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from core import clock, db


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        clock.now()
    except db.OUTAGE_ERRORS:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})
